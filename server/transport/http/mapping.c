#include "transport/http/mapping.h"

#include <assert.h>
#include <ctype.h>
#include <stdint.h>
#include <string.h>

#include <jansson.h>

#include "transport/http/value.h"
#include "wire/json_write.h"

/* A message that is being filled. */
struct draft {
    ProtobufCMessage *message;
    uint64_t given; /* a bit for each field */
    const char *ignored_field;
    struct arena *arena;
    struct error *error;
};

static bool read_object(struct draft *draft, json_t *object);

static struct draft draft_of(const ProtobufCMessageDescriptor *type, struct arena *arena,
                             struct error *error)
{
    assert(type->n_fields <= 64);
    ProtobufCMessage *message = arena_alloc(arena, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return (struct draft){.message = message, .arena = arena, .error = error};
}

static void *member(const struct draft *draft, unsigned offset)
{
    return (char *)draft->message + offset;
}

static bool is_spelling_of(struct text given, const char *name)
{
    size_t i = 0;
    for (; *name && i < given.size; name++, i++) {
        bool camel = *name == '_' && name[1] && given.data[i] == toupper(name[1]);
        if (camel) {
            name++;
        } else if (given.data[i] != *name) {
            return false;
        }
    }
    return *name == '\0' && i == given.size;
}

static bool is_ignored(const struct draft *draft, struct text name)
{
    return draft->ignored_field && is_spelling_of(name, draft->ignored_field);
}

static const ProtobufCFieldDescriptor *find_field(const struct draft *draft, struct text name)
{
    const ProtobufCMessageDescriptor *type = draft->message->descriptor;
    for (unsigned i = 0; i < type->n_fields; i++) {
        if (is_spelling_of(name, type->fields[i].name)) {
            return &type->fields[i];
        }
    }
    const char *known = type->n_fields > 0 ? type->fields[0].name : "none";
    for (unsigned i = 1; i < type->n_fields; i++) {
        known = arena_format(draft->arena, "%s, %s", known, type->fields[i].name);
    }
    error_set(draft->error, STATUS_INVALID_ARGUMENT, "unknown field \"%.*s\"; known fields: %s",
              (int)(name.size < 64 ? name.size : 64), name.data, known);
    return nullptr;
}

static bool mark_given(struct draft *draft, const ProtobufCFieldDescriptor *field)
{
    const ProtobufCMessageDescriptor *type = draft->message->descriptor;
    uint64_t bit = UINT64_C(1) << (field - type->fields);
    if (draft->given & bit) {
        return error_set(draft->error, STATUS_INVALID_ARGUMENT, "%s is given twice", field->name);
    }
    draft->given |= bit;
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
        uint32_t *chosen = member(draft, field->quantifier_offset);
        if (*chosen != 0) {
            return error_set(draft->error, STATUS_INVALID_ARGUMENT, "give %s or %s, not both",
                             protobuf_c_message_descriptor_get_field(type, *chosen)->name,
                             field->name);
        }
        *chosen = field->id;
    }
    return true;
}

static bool read_element(const struct draft *draft, const ProtobufCFieldDescriptor *field,
                         json_t *json, void *value)
{
    if (field->type != PROTOBUF_C_TYPE_MESSAGE) {
        return value_from_json(field->type, json, value, draft->arena, draft->error);
    }
    struct draft inner = draft_of(field->descriptor, draft->arena, draft->error);
    *(ProtobufCMessage **)value = inner.message;
    return read_object(&inner, json);
}

static bool read_array(const struct draft *draft, const ProtobufCFieldDescriptor *field,
                       json_t *array)
{
    if (!json_is_array(array)) {
        return error_set(draft->error, STATUS_INVALID_ARGUMENT, "%s: expected an array",
                         field->name);
    }
    size_t count = json_array_size(array);
    size_t size = json_element_size(field->type);
    char *elements = arena_alloc(draft->arena, count * size);
    for (size_t i = 0; i < count; i++) {
        if (!read_element(draft, field, json_array_get(array, i), elements + i * size)) {
            return error_wrap(draft->error, "%s[%zu]", field->name, i);
        }
    }
    *(void **)member(draft, field->offset) = elements;
    *(size_t *)member(draft, field->quantifier_offset) = count;
    return true;
}

static bool read_member(struct draft *draft, const char *name, json_t *json)
{
    if (is_ignored(draft, text_of(name))) {
        return true;
    }
    const ProtobufCFieldDescriptor *field = find_field(draft, text_of(name));
    if (!field || json_is_null(json)) {
        return field;
    }
    if (!mark_given(draft, field)) {
        return false;
    }
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        return read_array(draft, field, json);
    }
    return read_element(draft, field, json, member(draft, field->offset)) ||
           error_wrap(draft->error, "%s", field->name);
}

static bool read_object(struct draft *draft, json_t *object)
{
    if (!json_is_object(object)) {
        return error_set(draft->error, STATUS_INVALID_ARGUMENT, "expected a JSON object");
    }
    const char *name = nullptr;
    json_t *json = nullptr;
    json_object_foreach (object, name, json) {
        if (!read_member(draft, name, json)) {
            return false;
        }
    }
    return true;
}

/* jansson has no limit of its own, and spends some 80 times the size of "{}," on each. */
static bool has_too_many_values(struct text json)
{
    size_t count = 0;
    bool quoted = false;
    for (size_t i = 0; json.size > MAPPING_MAX_VALUES && i < json.size; i++) {
        char c = json.data[i];
        if (quoted && c == '\\') {
            i++;
        }
        quoted ^= c == '"';
        count += !quoted && (c == ',' || c == '[' || c == '{');
    }
    return count > MAPPING_MAX_VALUES;
}

static bool read_body(struct draft *draft, struct text body)
{
    size_t mark_size = body.size >= 3 ? text_bom_size(body.data) : 0;
    if (mark_size > 0) {
        body = (struct text){body.data + mark_size, body.size - mark_size};
    }
    if (text_trim(body).size == 0) {
        return true;
    }
    if (has_too_many_values(body)) {
        return error_set(draft->error, STATUS_INVALID_ARGUMENT,
                         "the body has more than %d JSON values", MAPPING_MAX_VALUES);
    }
    json_error_t fault;
    json_t *json = json_loadb(body.data, body.size,
                              JSON_REJECT_DUPLICATES | JSON_DECODE_ANY | JSON_ALLOW_NUL, &fault);
    if (!json) {
        return error_set(draft->error, STATUS_INVALID_ARGUMENT,
                         "the body is not JSON in UTF-8: line %d, column %d: %s", fault.line,
                         fault.column, fault.text);
    }
    bool read = read_object(draft, json);
    json_decref(json);
    return read;
}

static int hex_value(char c)
{
    return c <= '9' ? c - '0' : (c | 0x20) - 'a' + 10;
}

/* evhttp_uridecode passes a broken escape through, which would put it into an ID. */
static bool unescape(const struct draft *draft, struct text *text, char plus)
{
    const char *in = text->data;
    char *out = arena_alloc(draft->arena, text->size);
    size_t size = 0;
    for (size_t i = 0; i < text->size; i++) {
        if (in[i] != '%') {
            out[size++] = (char)(in[i] == '+' ? plus : in[i]);
        } else if (i + 2 < text->size && isxdigit((unsigned char)in[i + 1]) &&
                   isxdigit((unsigned char)in[i + 2])) {
            out[size++] = (char)(hex_value(in[i + 1]) << 4 | hex_value(in[i + 2]));
            i += 2;
        } else {
            return error_set(draft->error, STATUS_INVALID_ARGUMENT,
                             "the URL has a broken escape; write a percent sign as %%25");
        }
    }
    *text = (struct text){out, size};
    return true;
}

/* `plus` is what a plus sign stands for. */
static bool read_parameter(struct draft *draft, struct text name, struct text value, char plus)
{
    if (!unescape(draft, &name, plus) || !unescape(draft, &value, plus)) {
        return false;
    }
    if (is_ignored(draft, name)) {
        return true;
    }
    const ProtobufCFieldDescriptor *field = find_field(draft, name);
    if (!field || !mark_given(draft, field)) {
        return false;
    }
    if (field->label == PROTOBUF_C_LABEL_REPEATED || field->type == PROTOBUF_C_TYPE_MESSAGE) {
        return error_set(draft->error, STATUS_INVALID_ARGUMENT, "%s must be in a JSON body",
                         field->name);
    }
    return value_from_text(field->type, value, member(draft, field->offset), draft->arena,
                           draft->error) ||
           error_wrap(draft->error, "%s", field->name);
}

/* Takes what comes before `separator`, and that too, off the front of `rest`. */
static struct text take_until(struct text *rest, char separator)
{
    const char *found = memchr(rest->data, separator, rest->size);
    struct text part = {rest->data, found ? (size_t)(found - rest->data) : rest->size};
    size_t taken = found ? part.size + 1 : part.size;
    *rest = (struct text){rest->data + taken, rest->size - taken};
    return part;
}

static bool read_query(struct draft *draft, struct text query)
{
    while (query.size > 0) {
        struct text value = take_until(&query, '&');
        if (value.size == 0) {
            continue;
        }
        struct text name = take_until(&value, '=');
        if (!read_parameter(draft, name, value, ' ')) {
            return false;
        }
    }
    return true;
}

/* "/v1/ids/$KIND" with the variable unset must not give IDs of the default kind. */
static bool check_filled(const struct draft *draft, struct text name)
{
    const ProtobufCFieldDescriptor *field = find_field(draft, name);
    return text_trim(text_of(*(const char **)member(draft, field->offset))).size > 0 ||
           error_set(draft->error, STATUS_INVALID_ARGUMENT, "the path ends without its %s",
                     field->name);
}

void *mapping_read(const ProtobufCMessageDescriptor *type, const struct mapping_input *input,
                   struct arena *arena, struct error *error)
{
    struct draft draft = draft_of(type, arena, error);
    draft.ignored_field = input->ignored_field;
    if (input->path_value.size > 0 &&
        !read_parameter(&draft, input->path_field, input->path_value, '+')) {
        return nullptr;
    }
    bool valid = read_query(&draft, input->query) && read_body(&draft, input->body) &&
                 (input->path_field.size == 0 || check_filled(&draft, input->path_field));
    return valid ? draft.message : nullptr;
}
