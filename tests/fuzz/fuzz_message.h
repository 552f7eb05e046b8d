/* What must hold of any request that a transport hands to a handler. */
#pragma once

#include <jansson.h>
#include <protobuf-c/protobuf-c.h>

#include "base/memory.h"
#include "fuzz.h"
#include "wire/json_write.h"

static inline void fuzz_append(void *out, struct text piece)
{
    fwrite(piece.data, 1, piece.size, out);
}

/* It is whole, and makes valid JSON, which the caller frees. */
static inline char *fuzz_check_message(const ProtobufCMessage *message)
{
    assert(protobuf_c_message_check(message));
    char *json;
    size_t size;
    FILE *out = memory_required(open_memstream(&json, &size));
    json_write(message, fuzz_append, out);
    fclose(out);
    json_t *parsed = json_loadb(json, size, 0, nullptr);
    assert(parsed);
    json_decref(parsed);
    return json;
}
