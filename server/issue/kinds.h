/* The kinds of ID that the settings define: the five built in, and users' formats. Named counters
 * are kinds too, but live in Redis. Once loaded, the list never changes. */
#pragma once

#include <stddef.h>

#include "base/arena.h"
#include "base/error.h"
#include "config/settings.h"
#include "ids/template.h"
#include "wire/text.h"

struct kind {
    const char *name;
    struct template *template;
};

struct kinds {
    struct template_rules rules;
    struct kind *items; /* "snowflake" first, then the other built-in ones */
    size_t count;
    const struct kind **by_name;
};

/* The time zone must have been set. Call kinds_release afterwards, on failure too. */
bool kinds_load(struct kinds *kinds, const struct settings *settings, const struct layout *layout,
                struct error *error);
void kinds_release(struct kinds *kinds);

/* A kind's or counter's name as a caller gave it, trimmed and in lower case; nullptr if it is none.
 */
const char *kinds_read_name(struct text given, struct arena *arena, struct error *error);

/* nullptr if there is none. */
const struct kind *kinds_find(const struct kinds *kinds, const char *name);

/* Adds to the error from looking `name` up as a counter, for a caller who meant any kind. */
void kinds_explain_lookup(const struct kinds *kinds, const char *name, struct error *error);
