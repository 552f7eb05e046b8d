/* gRPC's encodings. A stream must read the same however it is split into frames. */
#include <sys/param.h>

#include "fuzz.h"
#include "transport/grpc/framing.h"

enum {
    LIMIT_BYTES = 300
};

/* Writes the messages back to `out` as they came, and returns how many bytes that takes. */
static size_t read_stream(struct text input, size_t frame_size, uint8_t *out, struct arena *arena)
{
    struct framing_reader reader = {.limit_bytes = LIMIT_BYTES};
    size_t size = 0;
    for (size_t at = 0; at < input.size; at += frame_size) {
        struct text frame = {input.data + at, MIN(frame_size, input.size - at)}, message;
        struct error error;
        enum framing_result result;
        while ((result = framing_read(&reader, &frame, arena, &message, &error)) ==
               FRAMING_MESSAGE) {
            assert(message.size <= LIMIT_BYTES);
            framing_write_prefix(out + size, message.size);
            size += FRAMING_PREFIX_BYTES;
            for (size_t i = 0; i < message.size; i++) {
                out[size++] = (uint8_t)message.data[i];
            }
        }
        if (result == FRAMING_FAILED) {
            fuzz_check_error(&error);
            break;
        }
        assert(frame.size == 0);
    }
    assert(memcmp(out, input.data, size) == 0);
    return size;
}

static void read_headers(struct text input, struct arena *arena)
{
    int64_t timeout_ms;
    assert(!framing_read_timeout(input, &timeout_ms) || timeout_ms >= 1);
    struct text service, method;
    framing_split_path(input, &service, &method);
    assert(service.size + method.size <= input.size);

    char *encoded = arena_alloc(arena, 3 * input.size + 1);
    size_t size = framing_write_message(arena_string(arena, input), encoded);
    assert(size <= 3 * input.size);
    for (size_t i = 0; i < size; i++) {
        assert(encoded[i] >= ' ' && encoded[i] <= '~');
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text input = {(const char *)data, size};
    size_t frame_size = fuzz_take_byte(&input) + 1U;
    struct arena arena = {};
    uint8_t *out = arena_alloc(&arena, size + 1);
    assert(read_stream(input, frame_size, out, &arena) == read_stream(input, size, out, &arena));
    read_headers(input, &arena);
    arena_release(&arena);
    return 0;
}
