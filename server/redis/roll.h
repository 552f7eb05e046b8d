/* The replicas that must acknowledge a durable write, and how long to wait for those that do not.
 *
 * roll.lua names them. It runs right after each WAIT, so a replica that WAIT has counted is on the
 * roll, and a count that reaches the roll's size leaves none out. Where INFO is blocked there are
 * no names, and the size is the most that WAIT has counted. Pure; a zeroed one is empty. */
#pragma once

#include <stdint.h>

enum {
    ROLL_PATIENCE_MS = 60000, /* before missing replicas may be written off */
};

struct roll {
    char *text; /* as roll.lua gave it, or nullptr */
    int size;

    bool falling_short;
    int acknowledged;       /* by the last WAIT */
    int64_t short_since_ms; /* with the same replicas missing */
    int64_t counted_ms;
};

void roll_clear(struct roll *roll);

/* Takes in the answer of roll.lua. */
void roll_set(struct roll *roll, int size, const char *text, int64_t now_ms);

/* False once the last count is over `max_gap_ms` old: replicas may have come and gone unseen. */
bool roll_is_watched(const struct roll *roll, int64_t now_ms, int64_t max_gap_ms);

/* Takes in WAIT's count, and returns whether all have answered. */
bool roll_count(struct roll *roll, int acknowledged, int64_t now_ms, int64_t max_gap_ms);

/* Whether, at the last count, the same replicas had been missing for ROLL_PATIENCE_MS. */
bool roll_is_overdue(const struct roll *roll);
