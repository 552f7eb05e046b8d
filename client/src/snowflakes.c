/* firn_next and firn_next_many. Each thread counts through a range of its own, with no lock, shared
 * write or clock, for as long as the range's mark is the client's. Closing, expiry and a fork each
 * just make the marks differ, so a range needs no cleanup. */
#include <sys/param.h>

#include "client.h"
#include "fork.h"

enum {
    RANGES = 4 /* more clients than this in one thread take turns, and are slower */
};

struct range {
    uint64_t mark;
    uint64_t next, end;
    struct demand taken;
};

/* This model saves a call, but puts all of the library's thread-local data in the small space that
 * the loader keeps for dlopen. Anything larger than these belongs on the heap. */
static _Thread_local struct range ranges[RANGES] __attribute__((tls_model("initial-exec")));

static inline bool is_current(const struct range *range, const firn_client *client)
{
    return range->mark == atomic_load_explicit(&client->tag, memory_order_relaxed) + fork_epoch;
}

/* Makes the client's range the first, where firn_next looks. Without one it gets an empty one, in
 * place of the least recently used. */
static struct range *bring_forward(const firn_client *client)
{
    size_t at = 0;
    while (at + 1 < RANGES && !is_current(&ranges[at], client)) {
        at++;
    }
    struct range found = is_current(&ranges[at], client) ? ranges[at] : (struct range){0};
    for (; at > 0; at--) {
        ranges[at] = ranges[at - 1];
    }
    ranges[0] = found;
    return &ranges[0];
}

firn_status firn_next_many(firn_client *client, int64_t *ids, size_t count)
{
    struct instance *instance;
    firn_status status = client_instance(client, &instance);
    if (status) {
        return status;
    }
    struct range *range = bring_forward(client);
    struct draw draw = {.kind = BATCH_NUMBERS, .taken = &range->taken};
    while (!status) {
        uint64_t first = range->next, at_hand = MIN(range->end - first, count);
        for (uint64_t i = 0; i < at_hand; i++) {
            *ids++ = (int64_t)(first + i);
        }
        range->next += at_hand;
        count -= at_hand;
        if (count == 0) {
            break;
        }
        struct run run;
        draw.needed = count;
        status = cache_draw(instance->cache, &draw, &run);
        if (!status) {
            range->mark = draw.tag + fork_epoch;
            range->next = (uint64_t)run.first;
            range->end = range->next + run.count;
        }
    }
    cache_end_draw(&draw);
    return status;
}

/* Aligned so that it fits one line of the instruction cache. */
__attribute__((aligned(64))) firn_status firn_next(firn_client *client, int64_t *id)
{
    struct range *range = &ranges[0];
    if (__builtin_expect(client && is_current(range, client) && range->next < range->end, true)) {
        *id = (int64_t)range->next++;
        return FIRN_OK;
    }
    return firn_next_many(client, id, 1);
}
