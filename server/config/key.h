/* Finds the table's row that a user means. Letter case does not matter, nor does '-' for '_'. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "config/table.h"
#include "wire/text.h"

#define KEY_VARIABLE_PREFIX "FIRN_"

enum key_spelling {
    KEY_DOTTED,   /* redis.url */
    KEY_VARIABLE, /* FIRN_REDIS_URL */
};

struct key {
    const struct setting *setting;
    struct text member; /* in a family: the part of the user's text that stands for NAME */
};

/* If there is no such key, `error`, which may be nullptr, names the nearest. */
bool key_find(const char *text, enum key_spelling spelling, struct key *key, struct error *error);

/* The key in its one canonical spelling: dotted, in lower case. */
char *key_spell(struct key key, struct arena *arena);
