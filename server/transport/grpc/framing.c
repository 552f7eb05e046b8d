#include "transport/grpc/framing.h"

#include <endian.h>
#include <string.h>

#include "base/memory.h"

enum {
    TIMEOUT_DIGITS = 8,
};

/* Moves up to `wanted` bytes from the input to `out`. */
static size_t take(struct text *input, void *out, size_t wanted)
{
    size_t size = wanted < input->size ? wanted : input->size;
    memcpy(out, input->data, size);
    *input = (struct text){input->data + size, input->size - size};
    return size;
}

static bool read_prefix(struct framing_reader *reader, struct error *error)
{
    if (reader->prefix[0] != 0) {
        return error_set(error, STATUS_UNIMPLEMENTED,
                         "the request is compressed; turn compression off for this channel");
    }
    uint32_t size;
    memcpy(&size, reader->prefix + 1, sizeof size);
    reader->size = be32toh(size);
    if (reader->size > reader->limit_bytes) {
        return error_set(error, STATUS_RESOURCE_EXHAUSTED,
                         "the request has %zu bytes; the limit is %zu", reader->size,
                         reader->limit_bytes);
    }
    return true;
}

enum framing_result framing_read(struct framing_reader *reader, struct text *input,
                                 struct arena *arena, struct text *message, struct error *error)
{
    if (input->size == 0) {
        return FRAMING_MORE;
    }
    if (reader->received < FRAMING_PREFIX_BYTES) {
        reader->received +=
            take(input, reader->prefix + reader->received, FRAMING_PREFIX_BYTES - reader->received);
        if (reader->received < FRAMING_PREFIX_BYTES) {
            return FRAMING_MORE;
        }
        if (!read_prefix(reader, error)) {
            return FRAMING_FAILED;
        }
        if (input->size >= reader->size) {
            *message = (struct text){input->data, reader->size};
            *input = (struct text){input->data + reader->size, input->size - reader->size};
            reader->received = 0;
            return FRAMING_MESSAGE;
        }
        reader->gathered = arena_alloc(arena, reader->size);
    }
    size_t gathered = reader->received - FRAMING_PREFIX_BYTES;
    reader->received += take(input, reader->gathered + gathered, reader->size - gathered);
    if (reader->received < FRAMING_PREFIX_BYTES + reader->size) {
        return FRAMING_MORE;
    }
    *message = (struct text){reader->gathered, reader->size};
    reader->received = 0;
    return FRAMING_MESSAGE;
}

void framing_write_prefix(uint8_t *out, size_t message_size)
{
    uint32_t size = htobe32((uint32_t)message_size);
    out[0] = 0;
    memcpy(out + 1, &size, sizeof size);
}

void framing_split_path(struct text path, struct text *service, struct text *method)
{
    const char *slash =
        path.size > 0 && path.data[0] == '/' ? memchr(path.data + 1, '/', path.size - 1) : nullptr;
    if (!slash) {
        *service = text_of("");
        *method = path;
        return;
    }
    *service = (struct text){path.data + 1, (size_t)(slash - path.data) - 1};
    *method = (struct text){slash + 1, path.size - service->size - 2};
}

bool framing_read_timeout(struct text value, int64_t *timeout_ms)
{
    static const struct {
        char letter;
        int64_t multiplier, divisor;
    } units[] = {{'H', 3600000, 1}, {'M', 60000, 1}, {'S', 1000, 1},
                 {'m', 1, 1},       {'u', 1, 1000},  {'n', 1, 1000000}};

    if (value.size < 2 || value.size > TIMEOUT_DIGITS + 1) {
        return false;
    }
    int64_t number = 0;
    for (size_t i = 0; i < value.size - 1; i++) {
        if (value.data[i] < '0' || value.data[i] > '9') {
            return false;
        }
        number = number * 10 + (value.data[i] - '0');
    }
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (units[i].letter == value.data[value.size - 1]) {
            int64_t ms = (number * units[i].multiplier + units[i].divisor - 1) / units[i].divisor;
            *timeout_ms = ms > 0 ? ms : 1;
            return true;
        }
    }
    return false;
}

size_t framing_write_message(const char *message, char *out)
{
    static const char digits[] = "0123456789ABCDEF";
    size_t size = 0;
    for (const char *at = message; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        /* HTTP/2 forbids a space at either end of a value. */
        bool outer_space = byte == ' ' && (at == message || at[1] == '\0');
        if (byte < ' ' || byte > '~' || byte == '%' || outer_space) {
            out[size++] = '%';
            out[size++] = digits[byte >> 4];
            out[size++] = digits[byte & 15];
        } else {
            out[size++] = *at;
        }
    }
    return size;
}
