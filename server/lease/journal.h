/* Tells the log what becomes of leases and blocks, so that an ID can be traced to its daemon. */
#pragma once

#include <stdint.h>

#include "lease/keeper.h"
#include "lease/scripts.h"

/* What has been said so far. Start from a zeroed one. */
struct journal {
    bool was_ready, in_trouble;
    int holding_count;
    int64_t lost_count;
    int64_t remind_boot_ms;
};

/* Logs what has changed since the last call. */
void journal_keeper(struct journal *journal, const struct keeper *keeper, int64_t boot_ms);

void journal_block(const struct block_request *request, int64_t first);
