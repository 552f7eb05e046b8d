#include "values.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdckdint.h>
#include <time.h>

#include "failure.h"
#include "thread.h"
#include "wire/spelling.h"
#include "wire/text.h"

enum {
    DAY_MS = 24 * 3600 * 1000
};

/* Digits, which underscores may group. */
static bool read_digits(const char *text, int64_t *number)
{
    struct text digits = text_trim(text_of(text));
    *number = 0;
    for (size_t i = 0; i < digits.size; i++) {
        bool groups = digits.data[i] == '_' && i > 0 && i + 1 < digits.size;
        if (!groups && (!isdigit((unsigned char)digits.data[i]) || ckd_mul(number, *number, 10) ||
                        ckd_add(number, *number, digits.data[i] - '0'))) {
            return false;
        }
    }
    return digits.size > 0;
}

firn_status values_read_number(const char *text, const char *source, int64_t least, int64_t most,
                               int64_t *number)
{
    if (read_digits(text, number) && *number >= least && *number <= most) {
        return FIRN_OK;
    }
    return FAIL(FIRN_INVALID_ARGUMENT,
                "%s must be a whole number in plain digits, from %" PRId64 " to %" PRId64
                ", not \"%s\"",
                source, least, most, text);
}

firn_status values_read_duration(const char *text, const char *source, int64_t least_ms,
                                 int64_t most_ms, int64_t *duration_ms)
{
    const char *fault = spelling_read_duration(text, duration_ms);
    if (fault) {
        return FAIL(FIRN_INVALID_ARGUMENT, "%s: \"%s\" %s", source, text, fault);
    }
    if (*duration_ms < least_ms || *duration_ms > most_ms) {
        return FAIL(FIRN_INVALID_ARGUMENT,
                    "%s must be from %" PRId64 "ms to %" PRId64 "d, not \"%s\"", source, least_ms,
                    most_ms / DAY_MS, text);
    }
    return FIRN_OK;
}

firn_status values_read_moment(const char *text, bool is_end, int64_t *unix_ms)
{
    const char *fault = nullptr;
    if (spelling_is_word(text, "now")) {
        *unix_ms = thread_read_clock_ms(CLOCK_REALTIME);
    } else if (read_digits(text, unix_ms)) {
        fault = spelling_check_unix_ms(*unix_ms);
    } else {
        struct moment moment;
        fault = spelling_read_date(text, &moment);
        *unix_ms = moment.unix_ms + (is_end && moment.is_day ? DAY_MS - 1 : 0);
    }
    return fault ? FAIL(FIRN_INVALID_ARGUMENT, "\"%s\" %s", text, fault) : FIRN_OK;
}

firn_status values_read_kind(const char *text, const char **text_kind)
{
    *text_kind = text && !spelling_is_word(text, "snowflake") ? text : nullptr;
    return text && spelling_is_word(text, "")
               ? FAIL(FIRN_INVALID_ARGUMENT, "KIND is empty; leave it out for Snowflake IDs")
               : FIRN_OK;
}
