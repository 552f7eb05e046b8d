#include "protocols.h"

#include <stdlib.h>
#include <string.h>

enum {
    NNG_GREETING_BYTES = 8,
    NNG_BODY_TAG = 0x1a,   /* opens a Reply that succeeded */
    NNG_METHOD_TAG = 0x0a, /* opens a Request, which is what an echo returns */
    FRAME_HEAD_BYTES = 9,
    FRAME_DATA = 0,
    FRAME_HEADERS = 1,
    FRAME_RST_STREAM = 3,
    FRAME_GOAWAY = 7,
    FRAME_WINDOW_UPDATE = 8,
    FLAG_END_STREAM = 1,
    WINDOW_STEP_BYTES = 1 << 28,
};

static uint64_t read_number(const uint8_t *bytes, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++) {
        number = number << 8 | bytes[i];
    }
    return number;
}

static void write_number(uint8_t *bytes, size_t size, uint64_t number)
{
    for (; size > 0; number >>= 8) {
        bytes[--size] = (uint8_t)number;
    }
}

/* Only the integer reply of INCR. */
static struct piece read_redis(struct protocol_state *, const uint8_t *bytes, size_t size)
{
    const uint8_t *end = memchr(bytes, '\n', size);
    return (struct piece){end ? (size_t)(end + 1 - bytes) : 0, true, bytes[0] != ':'};
}

static struct piece read_nng(struct protocol_state *state, const uint8_t *bytes, size_t size)
{
    if (!state->greeted) {
        state->greeted = size >= NNG_GREETING_BYTES;
        return (struct piece){state->greeted ? NNG_GREETING_BYTES : 0, true, false};
    }
    if (size <= 12) {
        return (struct piece){};
    }
    return (struct piece){8 + read_number(bytes, 8), true,
                          bytes[12] != NNG_BODY_TAG && bytes[12] != NNG_METHOD_TAG};
}

static struct piece read_http(struct protocol_state *, const uint8_t *bytes, size_t size)
{
    static const char name[] = "\r\nContent-Length:";
    const uint8_t *end = memmem(bytes, size, "\r\n\r\n", 4);
    if (!end) {
        return (struct piece){};
    }
    size_t head_size = (size_t)(end + 4 - bytes);
    const char *length = memmem(bytes, head_size, name, strlen(name));
    size_t body_size = length ? strtoul(length + strlen(name), nullptr, 10) : 0;
    return (struct piece){head_size + body_size, true,
                          !length || bytes[strlen("HTTP/1.1 ")] != '2'};
}

/* A call that fails is answered with trailers only, so no header needs decoding. */
static struct piece read_grpc(struct protocol_state *state, const uint8_t *bytes, size_t size)
{
    if (size < FRAME_HEAD_BYTES) {
        return (struct piece){};
    }
    uint32_t length = (uint32_t)read_number(bytes, 3);
    uint8_t type = bytes[3];
    struct piece piece = {.size = FRAME_HEAD_BYTES + length,
                          .failed = type == FRAME_RST_STREAM || type == FRAME_GOAWAY};
    if (type == FRAME_DATA) {
        state->window_used += length;
    } else if (type == FRAME_HEADERS && (bytes[4] & FLAG_END_STREAM)) {
        piece.ends_reply = true;
        piece.failed = state->answering-- == 0;
    } else if (type == FRAME_HEADERS) {
        state->answering++;
    }
    return piece;
}

/* Stream 1 was the opening's. */
static size_t adapt_grpc(struct protocol_state *state, uint8_t *request, size_t size)
{
    uint32_t stream = 2 * ++state->streams + 1;
    for (size_t at = 0; at < size; at += FRAME_HEAD_BYTES + read_number(request + at, 3)) {
        write_number(request + at + 5, 4, stream);
    }
    if (state->window_used < WINDOW_STEP_BYTES) {
        return size;
    }
    static const uint8_t update[FRAME_HEAD_BYTES] = {0, 0, 4, FRAME_WINDOW_UPDATE};
    memcpy(request + size, update, sizeof update);
    write_number(request + size + sizeof update, 4, state->window_used);
    state->window_used = 0;
    return size + sizeof update + 4;
}

const struct protocol *protocol_find(const char *name)
{
    static const struct protocol protocols[] = {
        {"redis", read_redis, nullptr},
        {"nng", read_nng, nullptr},
        {"http", read_http, nullptr},
        {"grpc", read_grpc, adapt_grpc},
    };
    for (size_t i = 0; i < sizeof protocols / sizeof protocols[0]; i++) {
        if (strcmp(name, protocols[i].name) == 0) {
            return &protocols[i];
        }
    }
    return nullptr;
}
