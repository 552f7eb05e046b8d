#include "ids/allocator.h"

#include <assert.h>
#include <string.h>
#include <sys/param.h>

void allocator_init(struct allocator *allocator, const struct layout *layout,
                    struct slot_range *ranges, size_t capacity)
{
    *allocator = (struct allocator){
        .layout = layout,
        .cursor = {.unix_ms = layout->first_ms},
        .ranges = ranges,
        .range_capacity = capacity,
    };
}

static bool covers(const struct slot_range *range, int64_t unix_ms)
{
    return range->from_ms < unix_ms && unix_ms <= range->until_ms;
}

/* The index of the first range on `slot` or a higher one. */
static size_t find_slot(const struct allocator *allocator, int slot)
{
    size_t low = 0;
    size_t high = allocator->range_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (allocator->ranges[middle].slot < slot) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void forget_ranges_before(struct allocator *allocator, int64_t unix_ms)
{
    size_t kept = 0;
    for (size_t i = 0; i < allocator->range_count; i++) {
        if (allocator->ranges[i].until_ms >= unix_ms) {
            allocator->ranges[kept++] = allocator->ranges[i];
        }
    }
    allocator->range_count = kept;
}

static void make_room(struct allocator *allocator)
{
    int64_t earliest_ms = INT64_MAX;
    for (size_t i = 0; i < allocator->range_count; i++) {
        earliest_ms = MIN(earliest_ms, allocator->ranges[i].until_ms);
    }
    forget_ranges_before(allocator, earliest_ms + 1);
}

void allocator_grant(struct allocator *allocator, struct slot_range range)
{
    assert(range.slot >= allocator->layout->first_slot);
    assert(range.slot <= allocator->layout->last_slot);
    allocator->follow_limit_ms =
        MAX(allocator->follow_limit_ms, range.until_ms - ALLOCATOR_RESERVE_MS);
    range.until_ms = MIN(range.until_ms, layout_end_ms(allocator->layout));

    struct slot_range *ranges = allocator->ranges;
    for (size_t i = find_slot(allocator, range.slot);
         i < allocator->range_count && ranges[i].slot == range.slot; i++) {
        if (ranges[i].from_ms == range.from_ms) {
            ranges[i].until_ms = MAX(ranges[i].until_ms, range.until_ms);
            return;
        }
    }
    if (allocator->range_count == allocator->range_capacity) {
        make_room(allocator);
    }
    size_t at = find_slot(allocator, range.slot);
    memmove(&ranges[at + 1], &ranges[at], (allocator->range_count++ - at) * sizeof *ranges);
    ranges[at] = range;
}

static int64_t ids_per_ms(const struct allocator *allocator, int64_t unix_ms)
{
    int64_t slots = 0;
    for (size_t i = 0; i < allocator->range_count; i++) {
        slots += covers(&allocator->ranges[i], unix_ms);
    }
    return MAX(slots, 1) << allocator->layout->sequence_bits;
}

void allocator_follow_clock(struct allocator *allocator, int64_t now_ms, uint32_t count,
                            uint32_t random)
{
    if (allocator->cursor.unix_ms >= MIN(now_ms - 1, allocator->follow_limit_ms)) {
        return;
    }
    /* Leaves the whole of `now_ms` in hand, to make up for what the random start skips. */
    int64_t back_ms = MIN(1 + count / ids_per_ms(allocator, now_ms), ALLOCATOR_LOOKBACK_MS);
    int64_t target_ms = MIN(now_ms - back_ms, allocator->follow_limit_ms);
    if (target_ms > allocator->cursor.unix_ms) {
        allocator->cursor = (struct snowflake){
            .unix_ms = target_ms,
            .sequence = (int)(random % (uint32_t)layout_sequences(allocator->layout)),
        };
        forget_ranges_before(allocator, target_ms);
    }
}

/* Moves the cursor to the first slot, from its own on, that covers its millisecond. */
static bool seek_slot(struct allocator *allocator)
{
    struct snowflake *cursor = &allocator->cursor;
    for (size_t i = find_slot(allocator, cursor->slot); i < allocator->range_count; i++) {
        if (covers(&allocator->ranges[i], cursor->unix_ms)) {
            cursor->slot = allocator->ranges[i].slot;
            return true;
        }
    }
    return false;
}

/* Moves the cursor to the next millisecond that a range covers, unless that is yet to come. */
static bool seek_millisecond(struct allocator *allocator, int64_t now_ms)
{
    int64_t after_ms = allocator->cursor.unix_ms;
    int64_t next_ms = INT64_MAX;
    for (size_t i = 0; i < allocator->range_count; i++) {
        const struct slot_range *range = &allocator->ranges[i];
        int64_t first_ms = MAX(range->from_ms, after_ms) + 1;
        if (first_ms <= range->until_ms) {
            next_ms = MIN(next_ms, first_ms);
        }
    }
    if (next_ms > now_ms) {
        return false;
    }
    allocator->cursor = (struct snowflake){.unix_ms = next_ms};
    return seek_slot(allocator);
}

struct id_run allocator_take(struct allocator *allocator, int64_t now_ms, uint32_t count)
{
    struct snowflake *cursor = &allocator->cursor;
    if (cursor->unix_ms > now_ms ||
        !(seek_slot(allocator) || seek_millisecond(allocator, now_ms))) {
        return (struct id_run){};
    }
    int sequences = layout_sequences(allocator->layout);
    struct id_run run = {.first = layout_pack(allocator->layout, *cursor)};

    /* Neighbouring slots hold neighbouring IDs, so a run can go on across them. */
    for (size_t i = find_slot(allocator, cursor->slot);
         run.count < count && i < allocator->range_count; i++) {
        const struct slot_range *range = &allocator->ranges[i];
        if (range->slot > cursor->slot) {
            break;
        }
        if (range->slot == cursor->slot && covers(range, cursor->unix_ms)) {
            uint32_t taken = MIN(count - run.count, (uint32_t)(sequences - cursor->sequence));
            run.count += taken;
            cursor->sequence += (int)taken;
            if (cursor->sequence == sequences) {
                cursor->slot++;
                cursor->sequence = 0;
            }
        }
    }
    return run;
}

bool allocator_on_reserve(const struct allocator *allocator, int64_t now_ms)
{
    return now_ms > allocator->follow_limit_ms;
}

struct allocator_stock allocator_stock(const struct allocator *allocator, int64_t now_ms)
{
    struct snowflake next = allocator->cursor;
    int64_t followed_ms = MIN(now_ms - 1, allocator->follow_limit_ms);
    if (followed_ms > next.unix_ms) {
        next = (struct snowflake){.unix_ms = followed_ms};
    }
    int64_t slot_ms = 0;
    int used = 0;
    for (size_t i = 0; i < allocator->range_count; i++) {
        const struct slot_range *range = &allocator->ranges[i];
        int64_t spent_ms = range->slot < next.slot ? next.unix_ms : next.unix_ms - 1;
        slot_ms += MAX(range->until_ms - MAX(range->from_ms, spent_ms), 0);
        if (range->slot == next.slot && covers(range, next.unix_ms)) {
            used = next.sequence;
        }
    }
    return (struct allocator_stock){
        .reserve = (uint64_t)((slot_ms << allocator->layout->sequence_bits) - used),
        .lag_ms = MAX(now_ms - 1 - next.unix_ms, 0),
    };
}
