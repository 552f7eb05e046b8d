#include "config/flags.h"

#include <string.h>

#include "base/memory.h"
#include "config/store.h"

static const struct {
    const char *flag;
    enum command command;
} commands[] = {
    {"--check", COMMAND_CHECK},
    {"--help", COMMAND_HELP},
    {"-h", COMMAND_HELP},
    {"--version", COMMAND_VERSION},
};

static bool read_command(struct flags *flags, const char *argument)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(argument, commands[i].flag) == 0) {
            flags->command = commands[i].command;
            return true;
        }
    }
    return false;
}

static const struct setting *setting_of(const char *flag)
{
    for (const struct setting *setting = setting_table; setting->key; setting++) {
        if (setting->flag && strcmp(setting->flag, flag) == 0) {
            return setting;
        }
    }
    return nullptr;
}

/* A stray argument may be a URL with a password in it, so only a flag is quoted. */
static bool refuse_unknown(const char *flag, struct arena *arena, struct error *error)
{
    if (flag[0] != '-') {
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "an argument has no flag before it; see firnd --help");
    }
    struct key key;
    /* In a variable's spelling, --log-level finds log.level too. */
    const char *variable = arena_format(arena, KEY_VARIABLE_PREFIX "%s", flag + strspn(flag, "-"));
    if (key_find(variable, KEY_VARIABLE, &key, nullptr)) {
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "unknown flag %.80s; did you mean --set %s=VALUE?", flag,
                         key_spell(key, arena));
    }
    return error_set(error, STATUS_INVALID_ARGUMENT, "unknown flag %.80s; see firnd --help", flag);
}

/* Cuts "LEFT=RIGHT" in two, and returns the left. `right` is nullptr if there is no "=". */
static const char *cut(const char *text, const char **right, struct arena *arena)
{
    size_t size = strcspn(text, "=");
    *right = text[size] ? text + size + 1 : nullptr;
    return arena_string(arena, text_trim((struct text){text, size}));
}

static bool read_set(struct flags *flags, const char *text, struct arena *arena,
                     struct error *error)
{
    struct assignment *assignment = &flags->assignments[flags->assignment_count++];
    const char *name = cut(text, &assignment->value, arena);
    assignment->flag = "--set";
    if (!assignment->value) {
        return error_set(error, STATUS_INVALID_ARGUMENT, "--set takes KEY=VALUE");
    }
    return key_find(name, KEY_DOTTED, &assignment->key, error) || error_wrap(error, "--set");
}

/* The flag of a list adds to it each time. For any other, the last one wins. */
static void add(struct flags *flags, const struct setting *setting, const char *value,
                struct arena *arena)
{
    for (size_t i = flags->assignment_count; setting->type == TYPE_ADDRESSES && i-- > 0;) {
        if (flags->assignments[i].flag == setting->flag) {
            value = arena_format(arena, "%s,%s", flags->assignments[i].value, value);
            break;
        }
    }
    flags->assignments[flags->assignment_count++] =
        (struct assignment){setting->flag, {.setting = setting}, value};
}

static bool read_config(struct flags *flags, const char *path, struct error *error)
{
    if (flags->config_path) {
        return error_set(error, STATUS_INVALID_ARGUMENT, "--config may be given only once");
    }
    flags->config_path = path;
    return true;
}

bool flags_read(struct flags *flags, int argc, char **argv, struct arena *arena,
                struct error *error)
{
    *flags = (struct flags){.assignments =
                                arena_alloc(arena, (size_t)argc * sizeof *flags->assignments)};
    for (int i = 1; i < argc; i++) {
        if (read_command(flags, argv[i])) {
            continue;
        }
        const char *value;
        const char *flag = cut(argv[i], &value, arena);
        const struct setting *setting = setting_of(flag);
        bool is_set = strcmp(flag, "--set") == 0;
        if (!setting && !is_set && strcmp(flag, "--config") != 0) {
            return refuse_unknown(flag, arena, error);
        }
        if (!value && setting && setting->type == TYPE_BOOLEAN) {
            value = "true";
        } else if (!value && i + 1 < argc && strncmp(argv[i + 1], "--", 2) != 0) {
            value = argv[++i];
        } else if (!value) {
            return error_set(error, STATUS_INVALID_ARGUMENT, "%s needs a value", flag);
        }
        if (setting) {
            add(flags, setting, value, arena);
        } else if (is_set ? !read_set(flags, value, arena, error)
                          : !read_config(flags, value, error)) {
            return false;
        }
    }
    return true;
}

bool flags_apply(const struct flags *flags, struct settings *settings, struct error *error)
{
    for (size_t i = 0; i < flags->assignment_count; i++) {
        const struct assignment *assignment = &flags->assignments[i];
        if (!store_text(settings, assignment->key, assignment->value, assignment->flag, error)) {
            return false;
        }
    }
    return true;
}
