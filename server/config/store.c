#include "config/store.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "config/value.h"
#include "wire/limits.h"

/* One value on its way into one field. */
struct target {
    const struct setting *setting;
    void *field;
    const char *origin;
    struct arena *arena;
};

static bool refuse(struct error *error, const char *fault)
{
    return error_set(error, STATUS_INVALID_ARGUMENT, "%s", fault);
}

static bool is_list(enum setting_type type)
{
    return type == TYPE_ADDRESSES || type == TYPE_SECRETS || type == TYPE_TRANSITIONS;
}

static bool check_printable(struct text rest, struct error *error)
{
    while (rest.size > 0) {
        size_t size = text_printable_size(rest);
        if (size == 0) {
            return refuse(error, "it holds a control character, or is not UTF-8");
        }
        rest = (struct text){rest.data + size, rest.size - size};
    }
    return true;
}

static bool check_name(struct text name, const char *punctuation, struct error *error)
{
    bool valid = name.size <= LIMIT_NAME_BYTES;
    for (size_t i = 0; valid && i < name.size; i++) {
        valid = isalnum((unsigned char)name.data[i]) || strchr(punctuation, name.data[i]);
    }
    return valid || error_set(error, STATUS_INVALID_ARGUMENT,
                              "a name is up to %d ASCII letters, digits and any of \"%s\"",
                              LIMIT_NAME_BYTES, punctuation);
}

static bool check_range(const struct target *target, const char *unit, struct error *error)
{
    const struct setting *setting = target->setting;
    int64_t value = *(int64_t *)target->field;
    return (value >= setting->least && value <= setting->most) ||
           error_set(error, STATUS_INVALID_ARGUMENT,
                     "it must be from %" PRId64 " to %" PRId64 "%s, not %" PRId64, setting->least,
                     setting->most, unit, value);
}

static bool put_string(const struct target *target, const char *text, struct error *error)
{
    int64_t most = target->setting->most;
    *(const char **)target->field = text;
    return most == 0 || (int64_t)strlen(text) <= most ||
           error_set(error, STATUS_INVALID_ARGUMENT, "it is longer than %" PRId64 " bytes", most);
}

static bool put_choice(const struct target *target, const char *text, struct error *error)
{
    struct string_list choices = value_split(target->setting->shape, "|", target->arena);
    for (size_t i = 0; i < choices.count; i++) {
        if (strcasecmp(text, choices.items[i]) == 0) {
            return put_string(target, choices.items[i], error);
        }
    }
    return error_set(error, STATUS_INVALID_ARGUMENT, "\"%.80s\" is not one of %s", text,
                     target->setting->shape);
}

static bool put_scalar(const struct target *target, const char *text, struct error *error)
{
    void *field = target->field;
    switch (target->setting->type) {
    case TYPE_BOOLEAN:
        return value_boolean(text, field, error);
    case TYPE_NUMBER:
        return value_number(text, field, error) && check_range(target, "", error);
    case TYPE_DURATION:
        return value_duration(text, field, error) && check_range(target, " ms", error);
    case TYPE_SIZE:
        return value_size(text, field, error) && check_range(target, " bytes", error);
    case TYPE_MOMENT:
        return value_moment(text, field, error);
    case TYPE_SPAN:
        return value_span(text, field, error);
    case TYPE_NAME:
        return check_name(text_of(text), "_-.", error) &&
               put_string(target, value_lower(text_of(text), target->arena), error);
    case TYPE_CHOICE:
        return put_choice(target, text, error);
    case TYPE_ADDRESS:
        *(const char **)field = strcasecmp(text, "off") == 0 ? nullptr : text;
        return true;
    case TYPE_PATTERN:
        ((struct format_settings *)field)->pattern = text;
        ((struct format_settings *)field)->origin =
            arena_string(target->arena, text_of(target->origin));
        return true;
    default:
        return put_string(target, text, error);
    }
}

static bool put_transitions(const struct target *target, struct string_list items,
                            struct error *error)
{
    struct machine_settings *machine = target->field;
    struct transition_settings *all = arena_alloc(target->arena, items.count * sizeof *all);
    for (size_t i = 0; i < items.count; i++) {
        if (!value_transition(items.items[i], target->arena, &all[i], error)) {
            return false;
        }
    }
    machine->transitions = all;
    machine->transition_count = items.count;
    return true;
}

static bool put_list(const struct target *target, struct string_list given, struct error *error)
{
    enum setting_type type = target->setting->type;
    if (!is_list(type)) {
        return refuse(error, "it takes one value, not a list");
    }
    struct string_list list = {arena_alloc(target->arena, given.count * sizeof *given.items), 0};
    for (; list.count < given.count; list.count++) {
        struct text item = text_trim(text_of(given.items[list.count]));
        if (item.size == 0) {
            return refuse(error, "one of its items is empty");
        }
        if (!check_printable(item, error)) {
            return false;
        }
        list.items[list.count] = arena_string(target->arena, item);
    }
    if (type == TYPE_TRANSITIONS) {
        return put_transitions(target, list, error);
    }
    if (type == TYPE_ADDRESSES && list.count == 1 && strcasecmp(list.items[0], "off") == 0) {
        list.count = 0;
    }
    *(struct string_list *)target->field = list;
    return true;
}

/* An empty value is often a variable that failed to expand. Only a missing password is
 * harmless, for Redis then refuses us; an empty list of tokens would let everyone in. */
static bool put_text(const struct target *target, const char *text, struct error *error)
{
    enum setting_type type = target->setting->type;
    if (is_list(type)) {
        struct string_list items = value_split(text, ",\n", target->arena);
        return items.count > 0 ? put_list(target, items, error) : refuse(error, "it is empty");
    }
    struct text value = text_of(text);
    if (type == TYPE_SECRET) {
        while (value.size > 0 && strchr("\r\n", value.data[value.size - 1])) {
            value.size--;
        }
        *(const char **)target->field = value.size ? arena_string(target->arena, value) : nullptr;
        return true;
    }
    value = text_trim(value);
    if (value.size == 0) {
        return refuse(error, "it is empty");
    }
    return check_printable(value, error) &&
           put_scalar(target, arena_string(target->arena, value), error);
}

/* Gives `base`, which is zeroed, the defaults of `family`, or of no family. */
static void put_defaults(char *base, const struct family *family, struct arena *arena)
{
    for (const struct setting *setting = setting_table; setting->key; setting++) {
        if (setting->family != family) {
            continue;
        }
        struct target target = {setting, base + setting->offset, "the default", arena};
        enum setting_type type = setting->type;
        if (setting->initial) {
            struct error error;
            bool valid = put_text(&target, setting->initial, &error);
            assert(valid);
        } else if (type == TYPE_SPAN) {
            *(struct slot_span *)target.field = (struct slot_span){SETTING_UNSET, SETTING_UNSET};
        } else if (type == TYPE_NUMBER || type == TYPE_DURATION || type == TYPE_MOMENT) {
            *(int64_t *)target.field = SETTING_UNSET;
        }
    }
}

void store_defaults(struct settings *settings)
{
    *settings = (struct settings){};
    put_defaults((char *)settings, nullptr, &settings->arena);
}

/* The member that `key` names, which is added if it is new. */
static char *find_member(struct settings *settings, struct key key, struct error *error)
{
    const struct family *family = key.setting->family;
    if (!check_name(key.member, family->punctuation, error)) {
        return nullptr;
    }
    char *name = value_lower(key.member, &settings->arena);

    char *members;
    memcpy(&members, (char *)settings + family->members_offset, sizeof members);
    size_t *count = (size_t *)((char *)settings + family->count_offset);
    for (size_t i = 0; i < *count; i++) {
        if (strcmp(*(const char **)(members + i * family->member_size), name) == 0) {
            return members + i * family->member_size;
        }
    }
    if (*count == STORE_MAX_MEMBERS) {
        error_set(error, STATUS_INVALID_ARGUMENT, "at most %d may be declared", STORE_MAX_MEMBERS);
        return nullptr;
    }
    if (!members) {
        members = arena_alloc(&settings->arena, STORE_MAX_MEMBERS * family->member_size);
        memcpy((char *)settings + family->members_offset, &members, sizeof members);
    }
    char *member = memset(members + (*count)++ * family->member_size, 0, family->member_size);
    *(const char **)member = name;
    put_defaults(member, family, &settings->arena);
    return member;
}

static bool aim(struct settings *settings, struct key key, const char *origin,
                struct target *target, struct error *error)
{
    char *base = key.setting->family ? find_member(settings, key, error) : (char *)settings;
    if (!base) {
        return false;
    }
    *target = (struct target){key.setting, base + key.setting->offset, origin, &settings->arena};
    return true;
}

static bool blame(struct settings *settings, struct key key, const char *origin,
                  struct error *error)
{
    return error_wrap(error, "%s: %.150s", origin, key_spell(key, &settings->arena));
}

bool store_text(struct settings *settings, struct key key, const char *text, const char *origin,
                struct error *error)
{
    struct target target;
    return (aim(settings, key, origin, &target, error) && put_text(&target, text, error)) ||
           blame(settings, key, origin, error);
}

bool store_list(struct settings *settings, struct key key, struct string_list items,
                const char *origin, struct error *error)
{
    struct target target;
    return (aim(settings, key, origin, &target, error) && put_list(&target, items, error)) ||
           blame(settings, key, origin, error);
}
