/* gRPC's encodings on top of HTTP/2: length-prefixed messages, paths, timeouts and status
 * messages. Pure. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "wire/text.h"

enum {
    FRAMING_PREFIX_BYTES = 5,
};

/* Gathers messages from bytes that are split in any way. Start with all but `limit_bytes` zero. */
struct framing_reader {
    size_t limit_bytes;
    uint8_t prefix[FRAMING_PREFIX_BYTES];
    size_t received; /* of the present message, with its prefix */
    size_t size;     /* of the present message, once its prefix is in */
    char *gathered;
};

enum framing_result {
    FRAMING_MORE,    /* all of the input is used, and no message is complete */
    FRAMING_MESSAGE, /* call again for what is left of the input */
    FRAMING_FAILED,
};

/* Takes bytes off the front of `input`. `message` points into the input if it was all there, and
 * into `arena` if not. */
enum framing_result framing_read(struct framing_reader *reader, struct text *input,
                                 struct arena *arena, struct text *message, struct error *error);

void framing_write_prefix(uint8_t *out, size_t message_size);

/* Splits "/SERVICE/METHOD". A path of any other shape is all `method`, with an empty `service`. */
void framing_split_path(struct text path, struct text *service, struct text *method);

/* Reads a grpc-timeout such as "250m". Rounds up, to at least 1 ms. */
bool framing_read_timeout(struct text value, int64_t *timeout_ms);

/* Percent-encodes a grpc-message. `out` has room for three times its length. Returns the size. */
size_t framing_write_message(const char *message, char *out);
