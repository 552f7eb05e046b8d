#include "transport/http/value.h"

#include <inttypes.h>
#include <math.h>
#include <stdckdint.h>
#include <string.h>
#include <strings.h>

#include "transport/http/base64.h"
#include "wire/json_write.h"

struct range {
    int64_t lowest, highest;
};

static struct range range_of(ProtobufCType type)
{
    bool is_unsigned = type == PROTOBUF_C_TYPE_UINT32 || type == PROTOBUF_C_TYPE_FIXED32 ||
                       type == PROTOBUF_C_TYPE_UINT64 || type == PROTOBUF_C_TYPE_FIXED64;
    if (json_element_size(type) == sizeof(int64_t)) {
        return (struct range){is_unsigned ? 0 : INT64_MIN, INT64_MAX};
    }
    return is_unsigned ? (struct range){0, UINT32_MAX} : (struct range){INT32_MIN, INT32_MAX};
}

static bool is_integer(ProtobufCType type)
{
    return type <= PROTOBUF_C_TYPE_FIXED64;
}

static bool refuse(ProtobufCType type, struct error *error)
{
    if (is_integer(type)) {
        struct range range = range_of(type);
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "expected a whole number from %" PRId64 " to %" PRId64, range.lowest,
                         range.highest);
    }
    return error_set(error, STATUS_INVALID_ARGUMENT, "expected %s",
                     type == PROTOBUF_C_TYPE_BOOL    ? "true or false"
                     : type == PROTOBUF_C_TYPE_BYTES ? "a string of base64"
                                                     : "a string of UTF-8 with no NUL");
}

static bool store_integer(ProtobufCType type, int64_t number, void *value)
{
    if (json_element_size(type) == sizeof(int64_t)) {
        *(int64_t *)value = number;
    } else {
        *(uint32_t *)value = (uint32_t)number;
    }
    struct range range = range_of(type);
    return number >= range.lowest && number <= range.highest;
}

static bool read_integer(ProtobufCType type, struct text text, void *value)
{
    bool negative = text.size > 1 && text.data[0] == '-';
    int64_t number = 0;
    for (size_t i = negative; i < text.size; i++) {
        int digit = text.data[i] - '0';
        if (digit < 0 || digit > 9 || ckd_mul(&number, number, 10) ||
            ckd_add(&number, number, negative ? -digit : digit)) {
            return false;
        }
    }
    return text.size > 0 && store_integer(type, number, value);
}

static bool is_word(struct text text, const char *word)
{
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

static bool read_text(ProtobufCType type, struct text text, void *value, struct arena *arena)
{
    switch (type) {
    case PROTOBUF_C_TYPE_STRING:
        *(char **)value = arena_string(arena, text);
        return text_is_utf8(text);
    case PROTOBUF_C_TYPE_BYTES:
        if (!base64_read(text, arena, &text)) {
            return false;
        }
        *(ProtobufCBinaryData *)value = (ProtobufCBinaryData){text.size, (uint8_t *)text.data};
        return true;
    case PROTOBUF_C_TYPE_BOOL:
        *(protobuf_c_boolean *)value = is_word(text, "true") || is_word(text, "1");
        return *(protobuf_c_boolean *)value || is_word(text, "false") || is_word(text, "0");
    default:
        return is_integer(type) && read_integer(type, text_trim(text), value);
    }
}

bool value_from_text(ProtobufCType type, struct text text, void *value, struct arena *arena,
                     struct error *error)
{
    return read_text(type, text, value, arena) || refuse(type, error);
}

static bool read_json(ProtobufCType type, const json_t *json, void *value, struct arena *arena)
{
    if (type == PROTOBUF_C_TYPE_BOOL) {
        *(protobuf_c_boolean *)value = json_is_true(json);
        return json_is_boolean(json);
    }
    if (json_is_string(json)) {
        struct text text = {json_string_value(json), json_string_length(json)};
        return read_text(type, text, value, arena);
    }
    if (json_is_real(json) && is_integer(type)) {
        /* Some encoders write 5.0 or 1e3. From 2^53 on, such a number may have been rounded. */
        double real = json_real_value(json);
        return fabs(real) < 0x1p53 && real == trunc(real) &&
               store_integer(type, (int64_t)real, value);
    }
    return json_is_integer(json) && is_integer(type) &&
           store_integer(type, json_integer_value(json), value);
}

bool value_from_json(ProtobufCType type, const json_t *json, void *value, struct arena *arena,
                     struct error *error)
{
    return read_json(type, json, value, arena) || refuse(type, error);
}
