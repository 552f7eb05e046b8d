/* The judge. It hears of every range, block and ID that any daemon may use, and fails the run at
 * the first that could repeat another. Two ranges that overlap count as a duplicate, whether or not
 * both daemons go on to issue it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "ids/allocator.h"
#include "run.h"
#include "store.h"

enum {
    LEDGER_MAX_RANGES = 1024,  /* on one slot */
    LEDGER_MAX_BLOCKS = 16384, /* of one date */
};

struct block {
    int64_t date, first, count, granted_ms;
};

struct ledger {
    struct slot_page {
        size_t count;
        struct held_range {
            int process;
            int64_t from_ms, until_ms;
        } ranges[LEDGER_MAX_RANGES];
    } slots[STORE_MAX_SLOTS];
    struct date_page {
        size_t count;
        int64_t highest;
        struct block blocks[LEDGER_MAX_BLOCKS];
    } dates[STORE_DATES];
};

void ledger_clear(struct ledger *ledger);

/* A `process` is one run of a daemon, from its start to its crash. */
void ledger_add_range(struct ledger *ledger, struct run *run, int process, struct slot_range range);
void ledger_add_block(struct ledger *ledger, struct run *run, struct block block);

/* The ID must lie in a range of that process. */
void ledger_check_id(const struct ledger *ledger, struct run *run, int process, int64_t id);
