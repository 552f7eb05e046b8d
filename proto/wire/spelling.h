/* Durations, sizes and dates as people write them, the same for firnd's settings and for firn.
 *
 * White space at either end does not count. Each reader returns nullptr, or why it cannot read the
 * text, in static words that follow a quotation of it: "needs a unit: ...". */
#pragma once

#include <stdint.h>

/* Whether `text` is `word`, in any letter case. */
bool spelling_is_word(const char *text, const char *word);

/* "200ms", "1.5 h". Only zero goes without a unit. */
const char *spelling_read_duration(const char *text, int64_t *duration_ms);

/* "4096", "8MiB", "10 MB". */
const char *spelling_read_size(const char *text, int64_t *size_bytes);

struct moment {
    int64_t unix_ms;
    bool is_day; /* it had no time of day, and is the start of that day in UTC */
    bool is_cut; /* it had a fraction of a millisecond, which is left out */
};

/* "2024-01-01", or an RFC 3339 time, whose seconds are optional. */
const char *spelling_read_date(const char *text, struct moment *moment);

/* For a bare number that should be Unix milliseconds, but may be seconds or 20240101. */
const char *spelling_check_unix_ms(int64_t unix_ms);
