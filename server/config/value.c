#include "config/value.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "wire/spelling.h"

static bool refuse(struct error *error, const char *text, const char *fault)
{
    return error_set(error, STATUS_INVALID_ARGUMENT, "\"%.80s\" %s", text, fault);
}

static bool refuse_if(struct error *error, const char *text, const char *fault)
{
    return !fault || refuse(error, text, fault);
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

bool value_duration(const char *text, int64_t *value_ms, struct error *error)
{
    return refuse_if(error, text, spelling_read_duration(text, value_ms));
}

bool value_size(const char *text, int64_t *value_bytes, struct error *error)
{
    return refuse_if(error, text, spelling_read_size(text, value_bytes));
}

bool value_moment(const char *text, int64_t *unix_ms, struct error *error)
{
    if (!strpbrk(text, "-/.")) {
        return value_number(text, unix_ms, error) &&
               refuse_if(error, text, spelling_check_unix_ms(*unix_ms));
    }
    struct moment moment;
    const char *fault = spelling_read_date(text, &moment);
    if (!fault && (moment.is_cut || moment.unix_ms < 0)) {
        fault = "is not a date or time from 1970 on, in whole milliseconds";
    }
    *unix_ms = moment.unix_ms;
    return refuse_if(error, text, fault);
}

bool value_span(const char *text, struct slot_span *span, struct error *error)
{
    struct arena scratch = {};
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
