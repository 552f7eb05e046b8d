/* Checks a value against its row of the table, and puts it into the settings.
 *
 * Whatever is kept is copied. An error never quotes a value that could hold a secret. */
#pragma once

#include "base/error.h"
#include "config/key.h"
#include "config/settings.h"

enum {
    STORE_MAX_MEMBERS = 1000 /* formats, scopes, buckets or machines */
};

void store_defaults(struct settings *settings);

/* `text` is one value, or a list's items between commas or line ends. `origin` says where it was
 * set, and goes in front of an error. */
bool store_text(struct settings *settings, struct key key, const char *text, const char *origin,
                struct error *error);

/* For a list that is already in parts. */
bool store_list(struct settings *settings, struct key key, struct string_list items,
                const char *origin, struct error *error);
