#include "retries/field.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "wire/limits.h"

bool field_accept(struct text *text, const char *name, size_t max_bytes, struct error *error)
{
    *text = text_trim(*text);
    if (text->size > max_bytes) {
        return error_set(error, STATUS_INVALID_ARGUMENT, "%s has %zu bytes; the limit is %zu", name,
                         text->size, max_bytes);
    }
    for (size_t at = 0; at < text->size;) {
        struct text rest = {text->data + at, text->size - at};
        size_t size = *rest.data >= ' ' && *rest.data <= '~' ? 1 : text_printable_size(rest);
        if (size == 0) {
            return error_set(error, STATUS_INVALID_ARGUMENT, "%s %s", name,
                             text_character_size(rest) ? "holds a control character"
                                                       : "is not valid UTF-8");
        }
        at += size;
    }
    return true;
}

bool field_require(struct text *text, const char *name, size_t max_bytes, struct error *error)
{
    return field_accept(text, name, max_bytes, error) &&
           (text->size > 0 ||
            error_set(error, STATUS_INVALID_ARGUMENT, "%s is missing or empty", name));
}

bool field_in_range(int64_t number, const char *name, int64_t highest, struct error *error)
{
    return (number >= 1 && number <= highest) ||
           error_set(error, STATUS_INVALID_ARGUMENT,
                     "%s is %" PRId64 "; it must be from 1 to %" PRId64, name, number, highest);
}

bool field_default(struct optional *number, const char *name, int64_t fallback, int64_t highest,
                   struct error *error)
{
    if (number->given) {
        return field_in_range(number->value, name, highest, error);
    }
    number->value = fallback;
    return true;
}

bool field_spells(struct text text, const char *name)
{
    text = text_trim(text);
    return strlen(name) == text.size && strncasecmp(name, text.data, text.size) == 0;
}

bool field_undeclared(struct text text, const char *name, const char *setting, struct error *error)
{
    return field_require(&text, name, LIMIT_NAME_BYTES, error) &&
           error_set(error, STATUS_INVALID_ARGUMENT,
                     "unknown %s \"%.*s\"; declare it under `%s` in the daemon's settings", name,
                     (int)text.size, text.data, setting);
}

char *field_folded(struct arena *arena, struct text text)
{
    char *folded = arena_string(arena, text);
    for (char *letter = folded; *letter; letter++) {
        if (*letter >= 'A' && *letter <= 'Z') {
            *letter += 'a' - 'A';
        }
    }
    return folded;
}
