/* How many IDs were drawn lately. It sizes what a cache or a thread takes in advance, so that this
 * starts at nothing, grows with use, and falls away when use does. Pure. */
#pragma once

#include <stdint.h>

/* Starts zeroed. At a steady rate, `level` settles at what is drawn in one window. */
struct demand {
    double level;
    int64_t at_ms;
};

static inline uint64_t demand_level(struct demand *demand, int64_t now_ms, int64_t window_ms)
{
    int64_t elapsed_ms = now_ms - demand->at_ms;
    if (elapsed_ms > 0) {
        demand->level *= elapsed_ms < window_ms ? 1 - (double)elapsed_ms / (double)window_ms : 0;
        demand->at_ms = now_ms;
    }
    return (uint64_t)demand->level;
}

/* Follows demand_level. One large draw says little about the next, so it at most doubles. */
static inline void demand_add(struct demand *demand, uint64_t count)
{
    demand->level += (double)count < demand->level + 1 ? (double)count : demand->level + 1;
}
