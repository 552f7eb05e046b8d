/* Checks what callers send. Each failure is INVALID_ARGUMENT, and names the field. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "wire/text.h"

/* A number that the caller may leave out. */
struct optional {
    bool given;
    int64_t value;
};

/* Trims `text`, which must then be 1 to `max_bytes` of printable UTF-8. So it holds no line end,
 * and the scripts can separate fields with one. */
bool field_require(struct text *text, const char *name, size_t max_bytes, struct error *error);

/* The same, but it may be empty. */
bool field_accept(struct text *text, const char *name, size_t max_bytes, struct error *error);

/* `number` must be from 1 to `highest`. */
bool field_in_range(int64_t number, const char *name, int64_t highest, struct error *error);

/* Gives `number` the value `fallback` if it was left out. Otherwise it must be in range. */
bool field_default(struct optional *number, const char *name, int64_t fallback, int64_t highest,
                   struct error *error);

/* Whether `text` spells `name`, whatever its letter case and the spaces around it. */
bool field_spells(struct text text, const char *name);

/* The error for a `name` that is not among those declared in `setting`. */
bool field_undeclared(struct text text, const char *name, const char *setting, struct error *error);

/* A copy with ASCII letters in lower case. */
char *field_folded(struct arena *arena, struct text text);
