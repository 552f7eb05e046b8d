/* The IDs that a client's threads share. Any thread.
 *
 * A caller that finds its kind's stock empty fetches for itself and for whoever waits behind it.
 * Two background threads start when needed: one refills a stock that runs low, and one, which never
 * waits for the network, retires what has grown too old. */
#pragma once

#include <stdatomic.h>

#include "batch.h"
#include "demand.h"

struct cache;

/* One call's draw of IDs, run by run. Fill in the first part, and leave the rest zero. */
struct draw {
    const char *kind; /* trimmed and in lower case, or BATCH_NUMBERS */
    bool without_user;
    uint64_t needed;      /* by this call; cache_draw counts it down */
    struct demand *taken; /* what this thread has taken of the kind, to size its spare IDs */
    char *texts;          /* where a run of texts is put */
    size_t texts_size;

    uint64_t tag; /* out: the thread may keep its spare IDs while the cache's tag is this */
    int64_t deadline_ms;
    bool counted;
    struct batch *own; /* fetched for this call alone */
};

/* The cache changes *tag to a new serial when IDs that threads hold have grown too old. nullptr
 * without memory. */
struct cache *cache_new(struct router *router, _Atomic uint64_t *tag);

/* Interrupts the router, and ends the threads. `cache` may be nullptr. */
void cache_free(struct cache *cache);

/* Gives the draw's next run, which may go beyond what it needs, with spare IDs for the thread. */
firn_status cache_draw(struct cache *cache, struct draw *draw, struct run *run);

/* Ends a draw, finished or not. */
void cache_end_draw(struct draw *draw);
