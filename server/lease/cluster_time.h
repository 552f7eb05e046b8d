/* Cluster time: Redis's clock, carried forward by this host's boot clock.
 *
 * It never goes back. When Redis's clock turns out to be behind it, it runs at half speed until
 * they meet. Pure; a zeroed one is not known yet. */
#pragma once

#include <stdint.h>

struct cluster_time {
    bool known;
    int64_t offset_ms;             /* Redis's clock minus the boot clock */
    int64_t held_ms, held_boot_ms; /* the reading when the offset last fell */
};

/* Redis read `redis_ms` at some point between two readings of the boot clock. */
void cluster_time_observe(struct cluster_time *time, int64_t redis_ms, int64_t sent_boot_ms,
                          int64_t received_boot_ms);

int64_t cluster_time_now(const struct cluster_time *time, int64_t boot_ms);
