#include "lease/cluster_time.h"

#include <assert.h>
#include <sys/param.h>

void cluster_time_observe(struct cluster_time *time, int64_t redis_ms, int64_t sent_boot_ms,
                          int64_t received_boot_ms)
{
    /* The true offset lies between these, however slow the reply was. */
    int64_t lowest_ms = redis_ms - received_boot_ms;
    int64_t highest_ms = redis_ms + 1 - sent_boot_ms;
    if (!time->known) {
        *time = (struct cluster_time){true, lowest_ms, redis_ms, received_boot_ms};
    } else if (time->offset_ms < lowest_ms) {
        time->offset_ms = lowest_ms;
    } else if (time->offset_ms > highest_ms) {
        time->held_ms = cluster_time_now(time, received_boot_ms);
        time->held_boot_ms = received_boot_ms;
        time->offset_ms = highest_ms;
    }
}

int64_t cluster_time_now(const struct cluster_time *time, int64_t boot_ms)
{
    assert(time->known);
    return MAX(boot_ms + time->offset_ms, time->held_ms + (boot_ms - time->held_boot_ms) / 2);
}
