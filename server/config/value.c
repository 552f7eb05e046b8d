#include "config/value.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "base/memory.h"

static const char DIGITS[] = "0123456789";

/* As milliseconds this is in 1973, and as seconds in the year 5138. */
static const int64_t LEAST_PLAUSIBLE_MS = 100000000000;

struct unit {
    const char *name;
    int64_t factor;
};

static bool refuse(struct error *error, const char *text, const char *fault)
{
    return error_set(error, STATUS_INVALID_ARGUMENT, "\"%.80s\" %s", text, fault);
}

bool value_boolean(const char *text, bool *value, struct error *error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2 == 1;
            return true;
        }
    }
    return refuse(error, text, "is neither true nor false");
}

bool value_number(const char *text, int64_t *value, struct error *error)
{
    if (text[0] == '0' && isdigit((unsigned char)text[1])) {
        return refuse(error, text, "could be octal or decimal; leave out the leading zero");
    }
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 0);
    if (end == text || end[strspn(end, "L")] != '\0') {
        return refuse(error, text, "is not a whole number");
    }
    if (*value < 0) {
        return refuse(error, text, "is negative");
    }
    return errno == 0 || refuse(error, text, "does not fit in 63 bits");
}

/* A decimal amount of one of `units`, which must come to a whole number. */
static bool scale(const char *text, const struct unit *units, size_t unit_count, int64_t *value)
{
    char *end;
    double amount = strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789.")) {
        return false;
    }
    end += strspn(end, " ");
    for (size_t i = 0; i < unit_count; i++) {
        double scaled = amount * (double)units[i].factor;
        if (strcasecmp(end, units[i].name) == 0 && scaled < 0x1p53) {
            *value = llround(scaled);
            return fabs(scaled - (double)*value) <= scaled * 1e-15;
        }
    }
    return false;
}

bool value_duration(const char *text, int64_t *value_ms, struct error *error)
{
    static const struct unit units[] = {{"ms", 1},      {"s", 1000},    {"m", 60000},
                                        {"min", 60000}, {"h", 3600000}, {"d", 86400000}};
    if (strcmp(text, "0") == 0) {
        *value_ms = 0;
        return true;
    }
    if (text[strspn(text, DIGITS)] == '\0') {
        return refuse(error, text, "needs a unit: ms, s, m, h or d");
    }
    if (text[strlen(text) - 1] == 'M') {
        return refuse(error, text, "could be minutes or months; write m for minutes, or use days");
    }
    return scale(text, units, COUNT_OF(units), value_ms) ||
           refuse(error, text, "is not a duration such as 200ms, 30s, 10m, 1.5h or 7d");
}

bool value_size(const char *text, int64_t *value_bytes, struct error *error)
{
    static const struct unit units[] = {{"", 1},          {"B", 1},           {"kB", 1000},
                                        {"MB", 1000000},  {"GB", 1000000000}, {"KiB", 1 << 10},
                                        {"Ki", 1 << 10},  {"MiB", 1 << 20},   {"Mi", 1 << 20},
                                        {"GiB", 1 << 30}, {"Gi", 1 << 30}};
    return scale(text, units, COUNT_OF(units), value_bytes) ||
           refuse(error, text, "is not a size such as 65536, 512KiB, 8MiB or 1GB");
}

/* What follows the date in an RFC 3339 time, as milliseconds since that date began in UTC. */
static bool read_time_of_day(const char *text, int64_t *since_ms)
{
    struct tm time = {0};
    const char *rest = strchr("Tt ", text[0]) ? strptime(text + 1, "%H:%M:%S", &time) : NULL;
    if (!rest) {
        return false;
    }
    int64_t fraction_ms = 0;
    if (*rest == '.') {
        rest++;
        for (int64_t worth = 100; *rest == '0' || (worth && isdigit(*rest)); worth /= 10) {
            fraction_ms += (*rest++ - '0') * worth;
        }
    }
    rest = strptime(strcmp(rest, "z") == 0 ? "Z" : rest, "%z", &time);
    int64_t seconds = time.tm_hour * 3600 + time.tm_min * 60 + time.tm_sec - time.tm_gmtoff;
    *since_ms = seconds * 1000 + fraction_ms;
    return rest && *rest == '\0';
}

static bool read_date(const char *text, int64_t *unix_ms)
{
    struct tm date = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &date);
    int64_t since_ms = 0;
    if (!rest || (*rest && !read_time_of_day(rest, &since_ms))) {
        return false;
    }
    int day = date.tm_mday; /* timegm moves 30 February into March */
    *unix_ms = timegm(&date) * 1000 + since_ms;
    return date.tm_mday == day && *unix_ms >= 0;
}

bool value_moment(const char *text, int64_t *unix_ms, struct error *error)
{
    if (strpbrk(text, "-/.")) {
        return read_date(text, unix_ms) ||
               refuse(error, text,
                      "is not a date from 1970 on, such as 2024-01-01, or a time with its zone, "
                      "such as 2024-01-01T00:00:00+07:00");
    }
    if (!value_number(text, unix_ms, error)) {
        return false;
    }
    return *unix_ms == 0 || *unix_ms >= LEAST_PLAUSIBLE_MS ||
           refuse(error, text, "is too small for Unix milliseconds; if it is seconds, add 000");
}

bool value_span(const char *text, struct slot_span *span, struct error *error)
{
    struct arena scratch = {0};
    struct string_list ends = value_split(text, "-", &scratch);
    bool valid = text[0] != '-' && ends.count == (strchr(text, '-') ? 2 : 1) &&
                 value_number(ends.items[0], &span->first, error) &&
                 value_number(ends.items[ends.count - 1], &span->last, error) &&
                 span->first <= span->last;
    arena_release(&scratch);
    return valid || refuse(error, text, "is not a rising range such as 512-767");
}

bool value_transition(const char *text, struct arena *arena, struct transition_settings *transition,
                      struct error *error)
{
    const char *arrow = strstr(text, "->");
    if (!arrow || arrow == text || arrow[2] == '\0' || strstr(arrow + 2, "->")) {
        return refuse(error, text, "is not one transition, such as \"created -> paid\"");
    }
    transition->from = arena_string(arena, text_trim((struct text){text, (size_t)(arrow - text)}));
    transition->to = arena_string(arena, text_trim(text_of(arrow + 2)));
    return true;
}

char *value_lower(struct text text, struct arena *arena)
{
    char *lower = arena_string(arena, text);
    for (char *at = lower; *at; at++) {
        *at = (char)tolower((unsigned char)*at);
    }
    return lower;
}

struct string_list value_split(const char *text, const char *separators, struct arena *arena)
{
    size_t most = 1;
    for (const char *at = text; (at = strpbrk(at, separators)); at++) {
        most++;
    }
    struct string_list parts = {.items = arena_alloc(arena, most * sizeof *parts.items)};
    while (*text) {
        size_t size = strcspn(text, separators);
        struct text part = text_trim((struct text){text, size});
        if (part.size > 0) {
            parts.items[parts.count++] = arena_string(arena, part);
        }
        text += size + (text[size] != '\0');
    }
    return parts;
}
