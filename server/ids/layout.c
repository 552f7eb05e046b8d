#include "ids/layout.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "ids/calendar.h"

enum {
    MAX_SLOT_BITS = 16,
    MAX_SEQUENCE_BITS = 22,
    MAX_TIME_BITS = 47, /* keeps every year within four digits */
    /* min_id may come from a generator that is still running. We need this long to start anyway. */
    MIN_ID_SLACK_MS = 3000,
};

static const struct preset {
    int64_t epoch_ms;
    int time_bits, datacenter_bits, worker_bits, sequence_bits;
    int max_bits;
} default_preset = {1288834974657, 41, 5, 5, 12, 63},
  js53_preset = {1735689600000, 40, 2, 4, 7, 53};

static int64_t value_or(int64_t setting, int64_t fallback)
{
    return setting == SETTING_UNSET ? fallback : setting;
}

static bool set_widths(struct layout *layout, const struct layout_settings *settings,
                       struct error *error)
{
    const struct preset *preset =
        strcmp(settings->preset, "js53") == 0 ? &js53_preset : &default_preset;
    layout->epoch_ms = value_or(settings->epoch_ms, preset->epoch_ms);
    layout->time_bits = (int)value_or(settings->time_bits, preset->time_bits);
    layout->datacenter_bits = (int)value_or(settings->datacenter_bits, preset->datacenter_bits);
    layout->worker_bits = (int)value_or(settings->worker_bits, preset->worker_bits);
    layout->sequence_bits = (int)value_or(settings->sequence_bits, preset->sequence_bits);

    int bits = layout->time_bits + layout_slot_bits(layout) + layout->sequence_bits;
    if (bits > preset->max_bits) {
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "time_bits, datacenter_bits, worker_bits and sequence_bits add up to %d, "
                         "but the %s layout has %d",
                         bits, settings->preset, preset->max_bits);
    }
    if (layout->time_bits > MAX_TIME_BITS || layout_slot_bits(layout) > MAX_SLOT_BITS ||
        layout->sequence_bits > MAX_SEQUENCE_BITS) {
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "time_bits is at most %d, datacenter_bits and worker_bits together %d, "
                         "and sequence_bits %d",
                         MAX_TIME_BITS, MAX_SLOT_BITS, MAX_SEQUENCE_BITS);
    }
    return true;
}

static bool set_pool(struct layout *layout, const struct layout_settings *settings,
                     struct error *error)
{
    int slots = 1 << layout_slot_bits(layout);
    int64_t first = value_or(settings->slots.first, 0);
    int64_t last = value_or(settings->slots.last, slots - 1);
    if (last >= slots) {
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "slots: slot %" PRId64 " does not fit in %d datacenter and %d worker "
                         "bits; the last one is %d",
                         last, layout->datacenter_bits, layout->worker_bits, slots - 1);
    }
    if (settings->datacenter != SETTING_UNSET) {
        if (settings->datacenter >= 1 << layout->datacenter_bits) {
            return error_set(error, STATUS_INVALID_ARGUMENT,
                             "datacenter %" PRId64 " does not fit in %d bits; the last one is %d",
                             settings->datacenter, layout->datacenter_bits,
                             (1 << layout->datacenter_bits) - 1);
        }
        int64_t lowest = settings->datacenter << layout->worker_bits;
        int64_t highest = lowest + (1 << layout->worker_bits) - 1;
        first = MAX(first, lowest);
        last = MIN(last, highest);
        if (first > last) {
            return error_set(error, STATUS_INVALID_ARGUMENT,
                             "slots holds none of datacenter %" PRId64 "'s, which are %" PRId64
                             "-%" PRId64,
                             settings->datacenter, lowest, highest);
        }
    }
    if (last - first >= LAYOUT_MAX_POOL) {
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "a pool has at most %d slots; narrow this one, as in slots = \"%" PRId64
                         "-%" PRId64 "\"",
                         LAYOUT_MAX_POOL, first, first + LAYOUT_MAX_POOL - 1);
    }
    layout->datacenter = (int)settings->datacenter;
    layout->first_slot = (int)first;
    layout->last_slot = (int)last;
    return true;
}

static bool set_first_moment(struct layout *layout, int64_t min_id, int64_t now_ms,
                             struct error *error)
{
    char moment[CALENDAR_TEXT_BYTES];
    if (layout->epoch_ms > now_ms) {
        calendar_format(layout->epoch_ms, moment);
        return error_set(error, STATUS_INVALID_ARGUMENT, "the epoch, %s, is in the future", moment);
    }
    if (!layout_check_time(layout, now_ms, error)) {
        return false;
    }
    struct snowflake floor = layout_unpack(layout, value_or(min_id, 0));
    if (!layout_fits(layout, floor)) {
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "no ID of this layout is above min_id %" PRId64, min_id);
    }
    layout->first_ms = floor.unix_ms + 1;
    if (layout->first_ms > now_ms + MIN_ID_SLACK_MS) {
        calendar_format(layout->first_ms, moment);
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "this layout's IDs will not be above min_id %" PRId64 " until %s; use the "
                         "old generator's epoch and widths, or an earlier epoch",
                         min_id, moment);
    }
    return true;
}

bool layout_init(struct layout *layout, const struct layout_settings *settings, int64_t now_ms,
                 struct error *error)
{
    return set_widths(layout, settings, error) && set_pool(layout, settings, error) &&
           set_first_moment(layout, settings->min_id, now_ms, error);
}

void layout_describe(const struct layout *layout, char text[LAYOUT_TEXT_BYTES])
{
    snprintf(text, LAYOUT_TEXT_BYTES, "epoch=%" PRId64 " bits=%d/%d/%d/%d", layout->epoch_ms,
             layout->time_bits, layout->datacenter_bits, layout->worker_bits,
             layout->sequence_bits);
}

bool layout_check_time(const struct layout *layout, int64_t now_ms, struct error *error)
{
    if (now_ms <= layout_end_ms(layout)) {
        return true;
    }
    char end[CALENDAR_TEXT_BYTES];
    calendar_format(layout_end_ms(layout), end);
    return error_set(error, STATUS_OUT_OF_RANGE,
                     "the layout's time field, %d bits from the epoch %" PRId64 " ms, ended at %s",
                     layout->time_bits, layout->epoch_ms, end);
}

bool layout_fits(const struct layout *layout, struct snowflake parts)
{
    return parts.unix_ms >= layout->epoch_ms && parts.unix_ms <= layout_end_ms(layout) &&
           parts.slot >= 0 && parts.slot < 1 << layout_slot_bits(layout) && parts.sequence >= 0 &&
           parts.sequence < layout_sequences(layout);
}

int64_t layout_pack(const struct layout *layout, struct snowflake parts)
{
    assert(layout_fits(layout, parts));
    int64_t id = parts.unix_ms - layout->epoch_ms;
    id = id << layout_slot_bits(layout) | parts.slot;
    return id << layout->sequence_bits | parts.sequence;
}

struct snowflake layout_unpack(const struct layout *layout, int64_t id)
{
    assert(id >= 0);
    int64_t above_sequence = id >> layout->sequence_bits;
    int64_t elapsed_ms = above_sequence >> layout_slot_bits(layout);
    return (struct snowflake){
        .unix_ms = elapsed_ms >> layout->time_bits ? INT64_MAX : layout->epoch_ms + elapsed_ms,
        .slot = (int)(above_sequence & ((1 << layout_slot_bits(layout)) - 1)),
        .sequence = (int)(id & (layout_sequences(layout) - 1)),
    };
}

bool layout_span(const struct layout *layout, int64_t from_ms, int64_t to_ms, int64_t *lowest,
                 int64_t *highest, struct error *error)
{
    int64_t end_ms = layout_end_ms(layout);
    if (from_ms > to_ms) {
        return error_set(error, STATUS_INVALID_ARGUMENT, "the span ends before it starts");
    }
    if (to_ms < layout->epoch_ms || from_ms > end_ms) {
        return error_set(error, STATUS_OUT_OF_RANGE,
                         "the span lies outside the layout's time, which runs from %" PRId64
                         " to %" PRId64 " Unix milliseconds",
                         layout->epoch_ms, end_ms);
    }
    struct snowflake first = {.unix_ms = MAX(from_ms, layout->epoch_ms)};
    struct snowflake last = {
        .unix_ms = MIN(to_ms, end_ms),
        .slot = (1 << layout_slot_bits(layout)) - 1,
        .sequence = layout_sequences(layout) - 1,
    };
    *lowest = layout_pack(layout, first);
    *highest = layout_pack(layout, last);
    return true;
}
