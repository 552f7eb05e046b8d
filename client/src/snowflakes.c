/* firn_next and firn_next_many. Each thread counts through a range of its own, with no lock, shared
 * write or clock, for as long as the range's tag is the client's. Closing and expiry each just make
 * the tags differ, so a range needs no cleanup. */

#define FIRN_INLINE /* the library's own firn_next, for callers that do not use the header */

#include <string.h>
#include <sys/param.h>

#include "client.h"
#include "snowflakes.h"

static_assert(offsetof(firn_client, tag) == 0, "firn.h reads the tag there");

enum {
    RANGES = 4 /* more clients than this in one thread take turns, and are slower */
};

struct range {
    uint64_t serial;           /* of its client */
    struct firn_range numbers; /* for the first range, these are in firn_range */
    struct demand taken;
};

/* This model saves a call, but puts all of the library's thread-local data in the small space that
 * the loader keeps for dlopen. Anything larger than these belongs on the heap. */
[[gnu::tls_model("initial-exec")]]
thread_local struct firn_range firn_range;
[[gnu::tls_model("initial-exec")]]
static thread_local struct range ranges[RANGES];

void snowflakes_forget()
{
    firn_range = (struct firn_range){};
    memset(ranges, 0, sizeof ranges);
}

/* Makes the client's range the first, where firn_next looks. Without one it gets an empty one, in
 * place of the least recently used. */
static void bring_forward(const firn_client *client)
{
    ranges[0].numbers = firn_range;
    size_t at = 0;
    while (at + 1 < RANGES && ranges[at].serial != client->serial) {
        at++;
    }
    struct range found =
        ranges[at].serial == client->serial ? ranges[at] : (struct range){.serial = client->serial};
    for (; at > 0; at--) {
        ranges[at] = ranges[at - 1];
    }
    ranges[0] = found;
    firn_range = found.numbers;
}

firn_status firn_next_many(firn_client *client, int64_t *ids, size_t count)
{
    struct instance *instance;
    firn_status status = client_instance(client, &instance);
    if (status) {
        return status;
    }
    if (ranges[0].serial != client->serial) {
        bring_forward(client);
    }
    struct firn_range *range = &firn_range;
    if (range->tag != atomic_load_explicit(&client->tag, memory_order_relaxed)) {
        *range = (struct firn_range){};
    }
    struct draw draw = {.kind = BATCH_NUMBERS, .taken = &ranges[0].taken};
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
            range->tag = draw.tag;
            range->next = (uint64_t)run.first;
            range->end = range->next + run.count;
        }
    }
    cache_end_draw(&draw);
    return status;
}
