/* Turns leased ranges of milliseconds into Snowflake IDs.
 *
 * A cursor walks through (millisecond, slot, sequence) in the order of the IDs and never goes back,
 * so IDs strictly increase. It stops only on what a range covers and never passes `now_ms`. While
 * ranges keep being extended, it skips ahead to follow the clock. It follows no further than
 * ALLOCATOR_RESERVE_MS before the last range's end, and from there it moves only as IDs are taken:
 * that is the reserve which carries a daemon through an outage.
 *
 * Pure, and not thread-safe. `now_ms` is cluster time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "ids/layout.h"

enum {
    ALLOCATOR_RESERVE_MS = 1500,
    ALLOCATOR_LOOKBACK_MS = 64, /* a large batch may start this far back, and so need not wait */
};

/* The milliseconds (from_ms, until_ms] on one slot. */
struct slot_range {
    int slot;
    int64_t from_ms, until_ms;
};

/* Consecutive IDs of one millisecond. */
struct id_run {
    int64_t first;
    uint32_t count;
};

struct allocator {
    const struct layout *layout;
    struct snowflake cursor;   /* no ID below it will be issued */
    struct slot_range *ranges; /* by slot */
    size_t range_count, range_capacity;
    int64_t follow_limit_ms;
};

struct allocator_stock {
    uint64_t reserve; /* IDs left if no range is ever extended again */
    int64_t lag_ms;   /* how far the next ID's time is behind the clock */
};

/* `ranges` is the caller's storage. When it is full, the range that ends first is given up. */
void allocator_init(struct allocator *allocator, const struct layout *layout,
                    struct slot_range *ranges, size_t capacity);

/* Adds a range, or extends the one with the same slot and start. */
void allocator_grant(struct allocator *allocator, struct slot_range range);

/* Call before taking `count` IDs. `random` picks the sequence at which a new millisecond starts,
 * so that IDs spread evenly modulo n however slowly they are drawn. */
void allocator_follow_clock(struct allocator *allocator, int64_t now_ms, uint32_t count,
                            uint32_t random);

/* The next run of at most `count` IDs. It is empty if there is none to be had at `now_ms`. */
struct id_run allocator_take(struct allocator *allocator, int64_t now_ms, uint32_t count);

/* Whether it has stopped following the clock. */
bool allocator_on_reserve(const struct allocator *allocator, int64_t now_ms);

struct allocator_stock allocator_stock(const struct allocator *allocator, int64_t now_ms);
