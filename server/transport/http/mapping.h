/* A request message from the parts of an HTTP request, driven by its descriptor. Pure; any thread.
 *
 * A field may come in the path, the query or a JSON body, but only once. It goes by its .proto name
 * or that name in camelCase. A number may be a string, bytes are base64, and null means absent. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/arena.h"
#include "base/error.h"
#include "wire/text.h"

enum {
    MAPPING_MAX_VALUES = 20000 /* in one JSON body; a full batch has about 8,000 */
};

/* Any part may be empty. The first three are as they came, with their percent escapes. */
struct mapping_input {
    struct text path_field, path_value; /* a string field, which must not be left blank */
    struct text query;
    struct text body;
    const char *ignored_field; /* not in the message, but no error; or nullptr */
};

/* The message is in `arena`, and its strings are UTF-8. On failure the result is nullptr. */
void *mapping_read(const ProtobufCMessageDescriptor *type, const struct mapping_input *input,
                   struct arena *arena, struct error *error);
