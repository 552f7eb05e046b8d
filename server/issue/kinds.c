#include "issue/kinds.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "ids/calendar.h"
#include "wire/limits.h"

static const struct built_in {
    const char *name, *pattern;
    const char *pinned_pattern; /* if a pinned datacenter calls for another */
    bool replaceable;
} built_ins[] = {
    {"snowflake", "{snowflake}", nullptr, false},
    {"time", "{time}{node}{digits:4}", nullptr, true},
    {"business", "{date}-{user}-{seq:4}-{code}", "{date}-{dc}-{user}-{seq:4}-{code}", true},
    {"uuid7", "{uuid7}", nullptr, false},
    {"uuid4", "{uuid4}", nullptr, false},
};

static bool add_format(struct kinds *kinds, const struct format_settings *format,
                       struct error *error)
{
    size_t at = 0;
    while (at < COUNT_OF(built_ins) && strcmp(built_ins[at].name, format->name) != 0) {
        at++;
    }
    if (at == COUNT_OF(built_ins)) {
        at = kinds->count++;
    } else if (!built_ins[at].replaceable) {
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "that kind is built in; take another name");
    }
    kinds->items[at] = (struct kind){
        .name = format->name,
        .template = template_compile(format->pattern, &kinds->rules, error),
    };
    return kinds->items[at].template != nullptr;
}

static bool add_built_ins(struct kinds *kinds, struct error *error)
{
    bool pinned = kinds->rules.layout->datacenter != SETTING_UNSET;
    for (size_t i = 0; i < COUNT_OF(built_ins); i++) {
        const struct built_in *row = &built_ins[i];
        const char *pattern = pinned && row->pinned_pattern ? row->pinned_pattern : row->pattern;
        struct kind *kind = &kinds->items[i];
        if (!kind->template) {
            *kind = (struct kind){row->name, template_compile(pattern, &kinds->rules, error)};
        }
        if (!kind->template) {
            return error_wrap(error, "the built-in kind \"%s\"", row->name);
        }
    }
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const struct kind *const *)a)->name, (*(const struct kind *const *)b)->name);
}

bool kinds_load(struct kinds *kinds, const struct settings *settings, const struct layout *layout,
                struct error *error)
{
    size_t capacity = COUNT_OF(built_ins) + settings->format_count;
    *kinds = (struct kinds){
        .rules = {.layout = layout, .time_offset_ms = calendar_fixed_offset_ms()},
        .items = memory_zeroed(capacity * sizeof *kinds->items),
        .count = COUNT_OF(built_ins),
        .by_name = memory_zeroed(capacity * sizeof *kinds->by_name),
    };
    for (size_t i = 0; i < settings->format_count; i++) {
        const struct format_settings *format = &settings->formats[i];
        if (!add_format(kinds, format, error)) {
            return error_wrap(error, "%s: formats.%s", format->origin, format->name);
        }
    }
    if (!add_built_ins(kinds, error)) {
        return false;
    }
    for (size_t i = 0; i < kinds->count; i++) {
        kinds->by_name[i] = &kinds->items[i];
    }
    qsort(kinds->by_name, kinds->count, sizeof *kinds->by_name, compare_names);
    return true;
}

void kinds_release(struct kinds *kinds)
{
    for (size_t i = 0; i < kinds->count; i++) {
        template_free(kinds->items[i].template);
    }
    free(kinds->items);
    free(kinds->by_name);
}

const char *kinds_read_name(struct text given, struct arena *arena, struct error *error)
{
    struct text text = text_trim(given);
    char *name = arena_string(arena, (struct text){text.data, MIN(text.size, LIMIT_NAME_BYTES)});
    bool valid = text.size <= LIMIT_NAME_BYTES && isalpha((unsigned char)name[0]);
    for (char *letter = name; valid && *letter; letter++) {
        valid = isalnum((unsigned char)*letter) || strchr("_-.", *letter);
        *letter = (char)tolower((unsigned char)*letter);
    }
    if (!valid) {
        error_set(
            error, STATUS_INVALID_ARGUMENT,
            "\"%.*s\" is not a name: that is a letter, then letters, digits, '_', '-' or '.', "
            "up to %d in all",
            (int)strlen(name), text.data, LIMIT_NAME_BYTES);
    }
    return valid ? name : nullptr;
}

const struct kind *kinds_find(const struct kinds *kinds, const char *name)
{
    const struct kind *key = &(struct kind){.name = name};
    const struct kind *const *found =
        bsearch(&key, kinds->by_name, kinds->count, sizeof *kinds->by_name, compare_names);
    return found ? *found : nullptr;
}

void kinds_explain_lookup(const struct kinds *kinds, const char *name, struct error *error)
{
    if (error->status != STATUS_NOT_FOUND) {
        error_wrap(error, "\"%s\" is not a kind in the settings; looking it up as a counter", name);
        return;
    }
    char names[200] = "";
    size_t listed = 0;
    for (size_t size = 0; listed < kinds->count && size + LIMIT_NAME_BYTES + 2 < sizeof names;) {
        size += (size_t)snprintf(names + size, sizeof names - size, "%s%s", listed ? ", " : "",
                                 kinds->items[listed].name);
        listed++;
    }
    error_wrap(error, "unknown kind \"%s\" (the settings have %s%s)", name, names,
               listed < kinds->count ? " and more" : "");
}
