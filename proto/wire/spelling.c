#include "wire/spelling.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "wire/text.h"

/* As milliseconds this is in 1973, and as seconds in the year 5138. */
static const int64_t LEAST_PLAUSIBLE_MS = 100000000000;

static const char NOT_A_DATE[] =
    "is not a date such as 2024-01-01, or a time such as 2024-01-01T09:30:00+07:00";

struct unit {
    const char *name; /* nullptr ends a list */
    int64_t factor;
};

bool spelling_is_word(const char *text, const char *word)
{
    struct text trimmed = text_trim(text_of(text));
    return trimmed.size == strlen(word) && strncasecmp(trimmed.data, word, trimmed.size) == 0;
}

/* A decimal amount of one of `units`, which must come to a whole number. */
static bool scale(const char *text, const struct unit *units, int64_t *value)
{
    char *end;
    text = text_trim(text_of(text)).data;
    double amount = strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789.")) {
        return false;
    }
    for (; units->name; units++) {
        double scaled = amount * (double)units->factor;
        if (spelling_is_word(end, units->name) && scaled < 0x1p52) {
            *value = (int64_t)(scaled + 0.5);
            return __builtin_fabs(scaled - (double)*value) <= scaled * 1e-15;
        }
    }
    return false;
}

const char *spelling_read_duration(const char *text, int64_t *duration_ms)
{
    static const struct unit units[] = {
        {"ms", 1}, {"s", 1000}, {"m", 60000}, {"min", 60000}, {"h", 3600000}, {"d", 86400000}, {}};
    static const struct unit none[] = {{"", 1}, {}};
    if (scale(text, none, duration_ms)) {
        return *duration_ms == 0 ? nullptr : "needs a unit: ms, s, m, h or d";
    }
    if (!scale(text, units, duration_ms)) {
        return "is not a duration such as 200ms, 30s, 10m, 1.5h or 7d";
    }
    struct text trimmed = text_trim(text_of(text));
    return trimmed.data[trimmed.size - 1] == 'M'
               ? "could be minutes or months; write m for minutes, or use days"
               : nullptr;
}

const char *spelling_read_size(const char *text, int64_t *size_bytes)
{
    static const struct unit units[] = {{"", 1},          {"B", 1},           {"kB", 1000},
                                        {"MB", 1000000},  {"GB", 1000000000}, {"KiB", 1 << 10},
                                        {"Ki", 1 << 10},  {"MiB", 1 << 20},   {"Mi", 1 << 20},
                                        {"GiB", 1 << 30}, {"Gi", 1 << 30},    {}};
    return scale(text, units, size_bytes) ? nullptr
                                          : "is not a size such as 65536, 512KiB, 8MiB or 1GB";
}

/* Adds the digits after a second's point, and returns what follows them. */
static const char *add_fraction(const char *digits, struct moment *moment)
{
    for (int64_t worth_ms = 100; isdigit((unsigned char)*digits); digits++, worth_ms /= 10) {
        moment->unix_ms += (*digits - '0') * worth_ms;
        moment->is_cut |= worth_ms == 0 && *digits != '0';
    }
    return digits;
}

/* `text` is what follows the date. */
static const char *add_time_of_day(const char *text, struct moment *moment)
{
    struct tm time = {};
    const char *rest = strchr("Tt ", *text) ? strptime(text + 1, "%H:%M", &time) : nullptr;
    if (rest && *rest == ':') {
        rest = strptime(rest, ":%S", &time);
        rest = rest && *rest == '.' ? add_fraction(rest + 1, moment) : rest;
    }
    if (rest && spelling_is_word(rest, "")) {
        return "must end with its zone's offset, such as Z or +07:00";
    }
    if (rest) {
        rest = spelling_is_word(rest, "z") ? "" : strptime(rest, "%z", &time);
    }
    moment->unix_ms +=
        (time.tm_hour * 3600 + time.tm_min * 60 + time.tm_sec - time.tm_gmtoff) * 1000;
    return rest && spelling_is_word(rest, "") ? nullptr : NOT_A_DATE;
}

const char *spelling_read_date(const char *text, struct moment *moment)
{
    struct tm date = {};
    const char *rest = strptime(text, " %Y-%m-%d", &date);
    int day = date.tm_mday; /* timegm moves 30 February into March */
    *moment = (struct moment){.unix_ms = (int64_t)timegm(&date) * 1000};
    if (!rest || date.tm_mday != day) {
        return NOT_A_DATE;
    }
    moment->is_day = spelling_is_word(rest, "");
    return moment->is_day ? nullptr : add_time_of_day(rest, moment);
}

const char *spelling_check_unix_ms(int64_t unix_ms)
{
    return unix_ms == 0 || unix_ms >= LEAST_PLAUSIBLE_MS
               ? nullptr
               : "is too small for Unix milliseconds; if it is seconds, add 000";
}
