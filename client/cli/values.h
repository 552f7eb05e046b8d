/* Numbers, times and kinds, as people type them. `source` names a value in a message. */
#pragma once

#include "firn.h"

firn_status values_read_number(const char *text, const char *source, int64_t least, int64_t most,
                               int64_t *number);

/* Such as 250ms, 1.5s, 10m, 2h or 7d. */
firn_status values_read_duration(const char *text, const char *source, int64_t least_ms,
                                 int64_t most_ms, int64_t *duration_ms);

/* "now", Unix milliseconds, RFC 3339, or a date. A date is a whole day in UTC, so `is_end` chooses
 * between its first and its last millisecond. */
firn_status values_read_moment(const char *text, bool is_end, int64_t *unix_ms);

/* The operand KIND, which may be nullptr. `text_kind` is nullptr for Snowflake IDs, which are
 * numbers. A blank one is refused: it is likely a variable that was not set. */
firn_status values_read_kind(const char *text, const char **text_kind);
