/* Any protobuf-c message as one line of JSON, driven by its descriptor. Any thread; no heap.
 *
 * Fields keep their .proto names, and zero values are written too; only an absent message and the
 * unchosen members of a oneof are left out. 64-bit numbers are strings, because JavaScript rounds
 * them. Bytes are base64. An enum is its name. A byte of a string that is not UTF-8 becomes U+FFFD.
 */
#pragma once

#include <stddef.h>

#include <protobuf-c/protobuf-c.h>

#include "wire/text.h"

/* Receives the JSON piece by piece. `piece` is valid only during the call. */
typedef void json_sink(void *context, struct text piece);

/* No newline follows the closing brace. */
void json_write(const ProtobufCMessage *message, json_sink *sink, void *context);

/* The size of one element in the array of a repeated field of this type. */
size_t json_element_size(ProtobufCType type);
