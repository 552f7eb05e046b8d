#include "config/key.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "config/value.h"

#define PLACEHOLDER "NAME"

enum {
    KEY_BYTES = 128
};

static int fold(char character, enum key_spelling spelling)
{
    bool separates = character == '-' || (character == '.' && spelling == KEY_VARIABLE);
    return separates ? '_' : tolower((unsigned char)character);
}

static bool same(const char *left, const char *right, size_t size, enum key_spelling spelling)
{
    for (size_t i = 0; i < size; i++) {
        if (fold(left[i], spelling) != fold(right[i], spelling)) {
            return false;
        }
    }
    return true;
}

static bool matches(const char *pattern, struct text text, enum key_spelling spelling,
                    struct text *member)
{
    const char *placeholder = strstr(pattern, PLACEHOLDER);
    if (!placeholder) {
        return text.size == strlen(pattern) && same(pattern, text.data, text.size, spelling);
    }
    size_t before = (size_t)(placeholder - pattern);
    struct text after = text_of(placeholder + strlen(PLACEHOLDER));
    if (text.size <= before + after.size) {
        return false;
    }
    *member = (struct text){text.data + before, text.size - before - after.size};
    return same(pattern, text.data, before, spelling) &&
           same(after.data, member->data + member->size, after.size, spelling);
}

/* `pattern`, with the part of `text` that stands where its placeholder does. */
static void fill_in(const char *pattern, const char *text, enum key_spelling spelling,
                    char filled[KEY_BYTES])
{
    const char *placeholder = strstr(pattern, PLACEHOLDER);
    const char *separator = spelling == KEY_VARIABLE ? "_" : ".";
    for (const char *at = pattern; placeholder && at < placeholder; at = strchr(at, '.') + 1) {
        text += strcspn(text, separator);
        text += *text != '\0';
    }
    if (!placeholder || !*text) {
        snprintf(filled, KEY_BYTES, "%s", pattern);
        return;
    }
    snprintf(filled, KEY_BYTES, "%.*s%.*s%s", (int)(placeholder - pattern), pattern,
             (int)strcspn(text, separator), text, placeholder + strlen(PLACEHOLDER));
}

/* Levenshtein's, except that a key which only lacks its group or its last part counts as close. */
static size_t distance(const char *known, struct text text)
{
    size_t size = strlen(known);
    if (text.size < size) {
        const char *tail = known + size - text.size;
        if ((known[text.size] == '.' && same(known, text.data, text.size, KEY_VARIABLE)) ||
            (tail[-1] == '.' && same(tail, text.data, text.size, KEY_VARIABLE))) {
            return 1;
        }
    }
    size_t row[KEY_BYTES];
    for (size_t j = 0; j <= size; j++) {
        row[j] = j;
    }
    for (size_t i = 0; i < MIN(text.size, KEY_BYTES); i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < size; j++) {
            size_t replaced = diagonal + !same(&known[j], &text.data[i], 1, KEY_VARIABLE);
            diagonal = row[j + 1];
            size_t added_or_dropped = MIN(row[j], row[j + 1]) + 1;
            row[j + 1] = MIN(replaced, added_or_dropped);
        }
    }
    return row[size];
}

static bool refuse(const char *text, enum key_spelling spelling, struct error *error)
{
    char nearest[KEY_BYTES] = "";
    size_t least = SIZE_MAX;
    for (const struct setting *setting = setting_table; setting->key; setting++) {
        char known[KEY_BYTES];
        fill_in(setting->key, text, spelling, known);
        size_t gap = distance(known, text_of(text));
        if (gap < least) {
            least = gap;
            memcpy(nearest, known, sizeof nearest);
        }
    }
    if (spelling == KEY_DOTTED) {
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "unknown setting \"%.100s\"; did you mean \"%s\"?", text, nearest);
    }
    for (char *at = nearest; *at; at++) {
        *at = (char)toupper(fold(*at, spelling));
    }
    return error_set(error, STATUS_INVALID_ARGUMENT,
                     "unknown variable %s%.100s; did you mean %s%s?", KEY_VARIABLE_PREFIX, text,
                     KEY_VARIABLE_PREFIX, nearest);
}

bool key_find(const char *text, enum key_spelling spelling, struct key *key, struct error *error)
{
    text += spelling == KEY_VARIABLE ? strlen(KEY_VARIABLE_PREFIX) : 0;
    for (const struct setting *setting = setting_table; setting->key; setting++) {
        *key = (struct key){.setting = setting};
        if (matches(setting->key, text_of(text), spelling, &key->member)) {
            return true;
        }
    }
    return error && refuse(text, spelling, error);
}

char *key_spell(struct key key, struct arena *arena)
{
    const char *pattern = key.setting->key;
    const char *placeholder = strstr(pattern, PLACEHOLDER);
    if (!placeholder) {
        return arena_string(arena, text_of(pattern));
    }
    return arena_format(arena, "%.*s%s%s", (int)(placeholder - pattern), pattern,
                        value_lower(key.member, arena), placeholder + strlen(PLACEHOLDER));
}
