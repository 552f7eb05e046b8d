#include "config/file.h"

#include <search.h>
#include <string.h>

#include <libconfig.h>

#include "base/memory.h"
#include "config/store.h"
#include "config/syntax.h"
#include "config/text_file.h"

struct reader {
    struct settings *settings;
    const char *path;
    void *seen; /* a tree of struct sighting */
    struct arena scratch;
    struct error *error;
};

struct sighting {
    const char *key;
    unsigned line;
};

static int compare_sightings(const void *left, const void *right)
{
    return strcmp(((const struct sighting *)left)->key, ((const struct sighting *)right)->key);
}

/* The arena owns it. */
static void keep_sighting(void *)
{
}

/* libconfig itself notices a repeat only if it is spelt the same, in the same group. */
static bool check_first(struct reader *reader, struct key key, unsigned line)
{
    struct sighting *now = arena_alloc(&reader->scratch, sizeof *now);
    *now = (struct sighting){key_spell(key, &reader->scratch), line};
    struct sighting **first = memory_required(tsearch(now, &reader->seen, compare_sightings));
    return *first == now || error_set(reader->error, STATUS_INVALID_ARGUMENT,
                                      "%s is already set on line %u", now->key, (*first)->line);
}

static struct string_list items_of(const config_setting_t *list, struct arena *arena)
{
    struct string_list items = {.count = (size_t)config_setting_length(list)};
    items.items = arena_alloc(arena, items.count * sizeof *items.items);
    for (size_t i = 0; i < items.count; i++) {
        items.items[i] = config_setting_get_string_elem(list, (int)i);
    }
    return items;
}

static bool read_value(struct reader *reader, const config_setting_t *entry, const char *name)
{
    unsigned line = config_setting_source_line(entry);
    const char *origin = arena_format(&reader->scratch, "%s:%u", reader->path, line);
    struct key key;
    if (!key_find(name, KEY_DOTTED, &key, reader->error) || !check_first(reader, key, line)) {
        return error_wrap(reader->error, "%s", origin);
    }
    if (config_setting_is_group(entry)) {
        return error_set(reader->error, STATUS_INVALID_ARGUMENT,
                         "%s: %s takes a value, not a group", origin, name);
    }
    const char *text = config_setting_get_string(entry);
    return text ? store_text(reader->settings, key, text, origin, reader->error)
                : store_list(reader->settings, key, items_of(entry, &reader->scratch), origin,
                             reader->error);
}

/* `prefix` is the group's dotted name after a dot, or empty for the file itself. */
static bool read_group(struct reader *reader, const config_setting_t *group, const char *prefix)
{
    for (int i = 0; i < config_setting_length(group); i++) {
        const config_setting_t *entry = config_setting_get_elem(group, (unsigned)i);
        char *name = arena_format(&reader->scratch, "%s%s", prefix, config_setting_name(entry));
        for (char *dot = name; (dot = strchr(dot, SYNTAX_DOT));) {
            *dot = '.';
        }
        struct key key;
        bool is_group =
            config_setting_is_group(entry) && !key_find(name + 1, KEY_DOTTED, &key, nullptr);
        if (!(is_group ? read_group(reader, entry, name) : read_value(reader, entry, name + 1))) {
            return false;
        }
    }
    return true;
}

static bool read_text(struct reader *reader, const char *text)
{
    int line;
    text = syntax_rewrite(text, &reader->scratch, &line, reader->error);
    if (!text) {
        return error_wrap(reader->error, "%s:%d", reader->path, line);
    }
    config_t config;
    config_init(&config);
    bool valid = config_read_string(&config, text)
                     ? read_group(reader, config_root_setting(&config), "")
                     : error_set(reader->error, STATUS_INVALID_ARGUMENT, "%s:%d: %s", reader->path,
                                 config_error_line(&config), config_error_text(&config));
    config_destroy(&config);
    return valid;
}

bool file_apply(struct settings *settings, const char *path, struct error *error)
{
    struct reader reader = {.settings = settings, .path = path, .error = error};
    const char *text = text_file_read(path, &reader.scratch, error);
    bool valid = text && read_text(&reader, text);
    tdestroy(reader.seen, keep_sighting);
    arena_release(&reader.scratch);
    return valid;
}
