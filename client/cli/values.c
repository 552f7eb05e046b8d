#include "values.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "failure.h"
#include "thread.h"
#include "wire/text.h"

enum {
    DAY_MS = 24 * 3600 * 1000
};

bool values_is_word(const char *text, const char *word)
{
    struct text trimmed = text_trim(text_of(text));
    return trimmed.size == strlen(word) && strncasecmp(trimmed.data, word, trimmed.size) == 0;
}

/* Digits, which underscores may group. */
static bool read_digits(const char *text, int64_t *number)
{
    struct text digits = text_trim(text_of(text));
    *number = 0;
    for (size_t i = 0; i < digits.size; i++) {
        bool groups = digits.data[i] == '_' && i > 0 && i + 1 < digits.size;
        if (!groups && (!isdigit((unsigned char)digits.data[i]) ||
                        __builtin_mul_overflow(*number, 10, number) ||
                        __builtin_add_overflow(*number, digits.data[i] - '0', number))) {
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
    static const struct {
        const char *name;
        double ms;
    } units[] = {{"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}, {"d", DAY_MS}, {"", 0}};

    char *unit;
    double amount = strtod(text, &unit);
    for (size_t i = 0; i < sizeof units / sizeof units[0] && unit != text; i++) {
        /* Only zero means the same in every unit. */
        if (values_is_word(unit, units[i].name) && (units[i].ms > 0 || amount == 0)) {
            double ms = amount * units[i].ms;
            if (!(ms >= (double)least_ms && ms + 0.5 < (double)most_ms + 1)) {
                return FAIL(FIRN_INVALID_ARGUMENT,
                            "%s must be from %" PRId64 "ms to %" PRId64 "d, not \"%s\"", source,
                            least_ms, most_ms / DAY_MS, text);
            }
            *duration_ms = (int64_t)(ms + 0.5);
            return FIRN_OK;
        }
    }
    return FAIL(FIRN_INVALID_ARGUMENT,
                "%s must be a time with a unit (ms, s, m, h or d), such as 5s, not \"%s\"", source,
                text);
}

/* Reads what follows a date, up to the offset. NULL if it is not a time of day. */
static const char *read_time_of_day(const char *text, int64_t *ms)
{
    struct tm time = {0};
    const char *rest = strchr("Tt ", *text) ? strptime(text + 1, "%H:%M", &time) : NULL;
    if (rest && *rest == ':') {
        rest = strptime(rest, ":%S", &time);
    }
    *ms = ((time.tm_hour * 60 + time.tm_min) * 60 + time.tm_sec) * 1000;
    if (rest && *rest == '.') {
        for (int weight = 100; isdigit((unsigned char)*++rest); weight /= 10) {
            *ms += (*rest - '0') * weight;
        }
    }
    return rest;
}

static firn_status read_date_and_time(const char *text, bool is_end, int64_t *unix_ms)
{
    struct tm date = {0}, zone = {0};
    const char *rest = strptime(text, " %Y-%m-%d", &date);
    int day = date.tm_mday;
    int64_t midnight_ms = (int64_t)timegm(&date) * 1000, time_ms = is_end ? DAY_MS - 1 : 0;
    if (rest && !values_is_word(rest, "")) {
        rest = read_time_of_day(rest, &time_ms);
        if (rest && values_is_word(rest, "")) {
            return FAIL(FIRN_INVALID_ARGUMENT, "\"%s\" needs its offset, such as Z or +07:00",
                        text);
        }
        if (rest) {
            rest = values_is_word(rest, "z") ? "" : strptime(rest, "%z", &zone);
        }
    }
    if (!rest || !values_is_word(rest, "") || date.tm_mday != day) {
        return FAIL(FIRN_INVALID_ARGUMENT,
                    "\"%s\" is not a time: write 2027-01-04, 2027-01-04T09:30:00+07:00, Unix "
                    "milliseconds or now",
                    text);
    }
    *unix_ms = midnight_ms + time_ms - zone.tm_gmtoff * 1000;
    return FIRN_OK;
}

firn_status values_read_moment(const char *text, bool is_end, int64_t *unix_ms)
{
    if (values_is_word(text, "now")) {
        *unix_ms = thread_read_clock_ms(CLOCK_REALTIME);
        return FIRN_OK;
    }
    if (!read_digits(text, unix_ms)) {
        return read_date_and_time(text, is_end, unix_ms);
    }
    if (*unix_ms > 0 && *unix_ms < INT64_C(100000000000)) {
        return FAIL(FIRN_INVALID_ARGUMENT,
                    "%s is too small for Unix milliseconds: is it seconds, or a date without its "
                    "hyphens?",
                    text);
    }
    return FIRN_OK;
}
