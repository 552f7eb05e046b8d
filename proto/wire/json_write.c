#include "wire/json_write.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "wire/decimal.h"

enum {
    BUFFER_BYTES = 32000,
    SCALAR_BYTES = 32, /* room for any number, escape or group of base64 */
};

struct writer {
    char *next;
    json_sink *sink;
    void *context;
    struct text known_utf8;
    char buffer[BUFFER_BYTES];
};

static void write_message(struct writer *writer, const ProtobufCMessage *message);

static void flush(struct writer *writer)
{
    writer->sink(writer->context,
                 (struct text){writer->buffer, (size_t)(writer->next - writer->buffer)});
    writer->next = writer->buffer;
}

/* Where `size` more bytes, at most BUFFER_BYTES, can go. */
static inline char *room(struct writer *writer, size_t size)
{
    if (size > (size_t)(writer->buffer + BUFFER_BYTES - writer->next)) {
        flush(writer);
    }
    return writer->next;
}

static inline void put(struct writer *writer, char c)
{
    char *out = room(writer, 1);
    *out = c;
    writer->next = out + 1;
}

static inline void put_short(struct writer *writer, struct text text)
{
    writer->next = mempcpy(room(writer, text.size), text.data, text.size);
}

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* What has been seen of a string. Only the top bit of each byte means anything. */
struct findings {
    uint64_t needs_escape, not_ascii;
};

static inline void copy_eight(char *out, const char *in, struct findings *findings)
{
    uint64_t word;
    memcpy(&word, in, sizeof word);
    memcpy(out, &word, sizeof word);
    /* Subtracting borrows from an ASCII byte that is below a space, a quote or a backslash. */
    findings->needs_escape |=
        ~word & ((word - EACH_BYTE(' ')) | ((word ^ EACH_BYTE('"')) - EACH_BYTE(1)) |
                 ((word ^ EACH_BYTE('\\')) - EACH_BYTE(1)));
    findings->not_ascii |= word;
}

/* For text that is not all ASCII. The IDs of a batch share that part, so it is checked once. */
static bool is_utf8(struct writer *writer, struct text text)
{
    while ((unsigned char)text.data[0] < 0x80) {
        text.data++;
        text.size--;
    }
    while ((unsigned char)text.data[text.size - 1] < 0x80) {
        text.size--;
    }
    struct text known = writer->known_utf8;
    if ((text.size != known.size || memcmp(text.data, known.data, text.size) != 0) &&
        !text_is_utf8(text)) {
        return false;
    }
    writer->known_utf8 = text;
    return true;
}

/* The way that nearly every ID takes. If it returns false, nothing was written. */
static inline bool write_plain_string(struct writer *writer, struct text text)
{
    if (text.size < 8 || text.size > BUFFER_BYTES - 2) {
        return false;
    }
    char *out = room(writer, text.size + 2);
    *out++ = '"';
    struct findings findings = {};
    size_t last = text.size - 8;
    for (size_t i = 0; i < last; i += 8) {
        copy_eight(out + i, text.data + i, &findings);
    }
    copy_eight(out + last, text.data + last, &findings);
    if ((findings.needs_escape & EACH_BYTE(0x80)) ||
        ((findings.not_ascii & EACH_BYTE(0x80)) && !is_utf8(writer, text))) {
        return false;
    }
    out[text.size] = '"';
    writer->next = out + text.size + 1;
    return true;
}

static void write_escaped_string(struct writer *writer, struct text text)
{
    put(writer, '"');
    for (size_t i = 0; i < text.size;) {
        char *out = room(writer, SCALAR_BYTES);
        unsigned char c = (unsigned char)text.data[i];
        size_t size =
            c < 0x80 ? 1 : text_character_size((struct text){&text.data[i], text.size - i});
        if (size == 0 || c < ' ') {
            out += snprintf(out, SCALAR_BYTES, "\\u%04x", size == 0 ? 0xFFFDU : c);
            i++;
        } else if (c == '"' || c == '\\') {
            *out++ = '\\';
            *out++ = text.data[i++];
        } else {
            while (size-- > 0) {
                *out++ = text.data[i++];
            }
        }
        writer->next = out;
    }
    put(writer, '"');
}

static inline void write_string(struct writer *writer, const char *string)
{
    struct text text = {string, string ? strlen(string) : 0};
    if (!write_plain_string(writer, text)) {
        write_escaped_string(writer, text);
    }
}

static void write_base64(struct writer *writer, const ProtobufCBinaryData *bytes)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    put(writer, '"');
    for (size_t i = 0; i < bytes->len; i += 3) {
        const uint8_t *in = bytes->data + i;
        size_t left = bytes->len - i;
        uint32_t bits =
            (uint32_t)(in[0] << 16 | (left > 1 ? in[1] << 8 : 0) | (left > 2 ? in[2] : 0));
        char *out = room(writer, 4);
        out[0] = alphabet[bits >> 18];
        out[1] = alphabet[bits >> 12 & 63];
        out[2] = (char)(left > 1 ? alphabet[bits >> 6 & 63] : '=');
        out[3] = (char)(left > 2 ? alphabet[bits & 63] : '=');
        writer->next = out + 4;
    }
    put(writer, '"');
}

static inline void write_number(struct writer *writer, int64_t value)
{
    writer->next = decimal_write_signed(room(writer, SCALAR_BYTES), value);
}

static inline void write_quoted_number(struct writer *writer, uint64_t bits, bool is_signed)
{
    char *out = room(writer, SCALAR_BYTES);
    *out++ = '"';
    out = is_signed ? decimal_write_signed(out, (int64_t)bits)
                    : decimal_write(out, bits, decimal_width(bits));
    *out++ = '"';
    writer->next = out;
}

static void write_real(struct writer *writer, double value)
{
    if (isfinite(value)) {
        char *out = room(writer, SCALAR_BYTES);
        writer->next = out + snprintf(out, SCALAR_BYTES, "%.15g", value);
    } else {
        write_string(writer, isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
    }
}

static void write_enum(struct writer *writer, const ProtobufCEnumDescriptor *type, int number)
{
    const ProtobufCEnumValue *value = protobuf_c_enum_descriptor_get_value(type, number);
    if (value) {
        write_string(writer, value->name);
    } else {
        write_number(writer, number);
    }
}

[[gnu::always_inline]]
static inline void write_value(struct writer *writer, const ProtobufCFieldDescriptor *field,
                               const void *value)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_INT32:
    case PROTOBUF_C_TYPE_SINT32:
    case PROTOBUF_C_TYPE_SFIXED32:
        write_number(writer, *(const int32_t *)value);
        break;
    case PROTOBUF_C_TYPE_UINT32:
    case PROTOBUF_C_TYPE_FIXED32:
        write_number(writer, *(const uint32_t *)value);
        break;
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_SFIXED64:
        write_quoted_number(writer, *(const uint64_t *)value, true);
        break;
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
        write_quoted_number(writer, *(const uint64_t *)value, false);
        break;
    case PROTOBUF_C_TYPE_FLOAT:
        write_real(writer, *(const float *)value);
        break;
    case PROTOBUF_C_TYPE_DOUBLE:
        write_real(writer, *(const double *)value);
        break;
    case PROTOBUF_C_TYPE_BOOL:
        put_short(writer, text_of(*(const protobuf_c_boolean *)value ? "true" : "false"));
        break;
    case PROTOBUF_C_TYPE_ENUM:
        write_enum(writer, field->descriptor, *(const int *)value);
        break;
    case PROTOBUF_C_TYPE_STRING:
        write_string(writer, *(const char *const *)value);
        break;
    case PROTOBUF_C_TYPE_BYTES:
        write_base64(writer, value);
        break;
    case PROTOBUF_C_TYPE_MESSAGE:
        write_message(writer, *(const ProtobufCMessage *const *)value);
        break;
    }
}

size_t json_element_size(ProtobufCType type)
{
    switch (type) {
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_SFIXED64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return sizeof(uint64_t);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    default:
        return sizeof(uint32_t);
    }
}

/* Writes a comma and an ID for as long as the IDs differ from the first only in their last eight
 * digits, and there is room. Returns how many that was. */
static size_t write_neighbours(struct writer *writer, const int64_t *ids, size_t count)
{
    enum {
        EIGHT_DIGITS = 100000000
    };
    if (ids[0] < EIGHT_DIGITS) {
        return 0;
    }
    uint64_t high = (uint64_t)ids[0] / EIGHT_DIGITS;
    char opening[16] = ",\"";
    size_t opening_size = (size_t)(decimal_write(opening + 2, high, decimal_width(high)) - opening);

    char *out = room(writer, SCALAR_BYTES);
    const char *last = writer->buffer + BUFFER_BYTES - SCALAR_BYTES;
    size_t done = 0;
    for (; done < count && out <= last; done++) {
        uint64_t low = (uint64_t)ids[done] - high * EIGHT_DIGITS;
        if (ids[done] < 0 || low >= EIGHT_DIGITS) {
            break;
        }
        memcpy(out, opening, sizeof opening);
        out = decimal_write(out + opening_size, low, 8);
        *out++ = '"';
    }
    writer->next = out;
    return done;
}

static void write_array(struct writer *writer, const ProtobufCFieldDescriptor *field,
                        const char *elements, size_t count)
{
    size_t size = json_element_size(field->type);
    put(writer, '[');
    for (size_t i = 0; i < count;) {
        const void *element = elements + i * size;
        size_t done = i > 0 && field->type == PROTOBUF_C_TYPE_SFIXED64
                          ? write_neighbours(writer, element, count - i)
                          : 0;
        if (done == 0) {
            if (i > 0) {
                put(writer, ',');
            }
            write_value(writer, field, element);
            done = 1;
        }
        i += done;
    }
    put(writer, ']');
}

static bool is_present(const ProtobufCFieldDescriptor *field, const char *base)
{
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
        return *(const uint32_t *)(base + field->quantifier_offset) == field->id;
    }
    return field->type != PROTOBUF_C_TYPE_MESSAGE || field->label == PROTOBUF_C_LABEL_REPEATED ||
           *(const void *const *)(base + field->offset);
}

static void write_message(struct writer *writer, const ProtobufCMessage *message)
{
    const char *base = (const char *)message;
    const char *opening = "\"";
    put(writer, '{');
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        if (!is_present(field, base)) {
            continue;
        }
        put_short(writer, text_of(opening));
        put_short(writer, text_of(field->name));
        put_short(writer, (struct text){"\":", 2});
        opening = ",\"";
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            write_array(writer, field, *(const char *const *)(base + field->offset),
                        *(const size_t *)(base + field->quantifier_offset));
        } else {
            write_value(writer, field, base + field->offset);
        }
    }
    put(writer, '}');
}

void json_write(const ProtobufCMessage *message, json_sink *sink, void *context)
{
    /* An initializer would clear the whole buffer. */
    struct writer writer;
    writer.next = writer.buffer;
    writer.sink = sink;
    writer.context = context;
    writer.known_utf8 = text_of("");
    write_message(&writer, message);
    flush(&writer);
}
