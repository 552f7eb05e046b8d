/* Decodes protobuf from callers, with the checks that protobuf-c leaves out. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/arena.h"
#include "base/error.h"
#include "wire/text.h"

/* nullptr for a message that is malformed, would take memory out of all proportion to its size, or
 * has a string that is not UTF-8 or holds a NUL. */
void *unpack_message(const ProtobufCMessageDescriptor *type, struct text bytes, struct arena *arena,
                     struct error *error);
