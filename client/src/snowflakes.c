/* firn_next and firn_next_many. Each thread counts through a range of its own, with no lock, shared
 * write or clock, for as long as the range's mark is the client's. Closing, expiry and a fork each
 * just make the marks differ, so a range needs no cleanup. */
#include <sys/param.h>

#include "client.h"
#include "fork.h"

enum {
    LANES = 4 /* more clients than this in one thread share lanes, and are slower */
};

struct range {
    uint64_t mark;
    uint64_t next, end;
    struct demand taken;
};

/* This model saves a call, but puts all of the library's thread-local data in the small space that
 * the loader keeps for dlopen. Anything larger than these belongs on the heap. */
static _Thread_local struct range ranges[LANES] __attribute__((tls_model("initial-exec")));

static inline bool is_current(const struct range *range, const firn_client *client)
{
    return range->mark == atomic_load_explicit(&client->tag, memory_order_relaxed) + fork_epoch;
}

firn_status firn_next_many(firn_client *client, int64_t *ids, size_t count)
{
    struct instance *instance;
    firn_status status = client_instance(client, &instance);
    if (status) {
        return status;
    }
    struct range *range = &ranges[client->serial % LANES];
    if (!is_current(range, client)) {
        *range = (struct range){0};
    }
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

firn_status firn_next(firn_client *client, int64_t *id)
{
    if (__builtin_expect(client != NULL, true)) {
        struct range *range = &ranges[client->serial % LANES];
        if (__builtin_expect(is_current(range, client) && range->next < range->end, true)) {
            *id = (int64_t)range->next++;
            return FIRN_OK;
        }
    }
    return firn_next_many(client, id, 1);
}
