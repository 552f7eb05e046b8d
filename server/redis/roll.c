#include "redis/roll.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

void roll_clear(struct roll *roll)
{
    free(roll->text);
    *roll = (struct roll){};
}

void roll_set(struct roll *roll, int size, const char *text, int64_t now_ms)
{
    roll->size = size;
    if (!roll->text || strcmp(roll->text, text) != 0) {
        free(roll->text);
        roll->text = memory_format("%s", text);
        roll->short_since_ms = now_ms;
    }
}

bool roll_is_watched(const struct roll *roll, int64_t now_ms, int64_t max_gap_ms)
{
    return now_ms - roll->counted_ms <= max_gap_ms;
}

bool roll_count(struct roll *roll, int acknowledged, int64_t now_ms, int64_t max_gap_ms)
{
    /* The replica that was lost last may be the one that was promoted. */
    if (!roll->falling_short || acknowledged != roll->acknowledged ||
        !roll_is_watched(roll, now_ms, max_gap_ms)) {
        roll->short_since_ms = now_ms;
    }
    roll->counted_ms = now_ms;
    roll->acknowledged = acknowledged;
    roll->falling_short = acknowledged < roll->size;
    roll->size = MAX(roll->size, acknowledged);
    return !roll->falling_short;
}

bool roll_is_overdue(const struct roll *roll)
{
    return roll->falling_short && roll->counted_ms - roll->short_since_ms >= ROLL_PATIENCE_MS;
}
