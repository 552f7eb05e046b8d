/* The fields of a message, by their descriptors. */
#pragma once

#include <protobuf-c/protobuf-c.h>

/* Where the field is stored. As with strchr, it may be written only if the message may. */
static inline void *field_value(const ProtobufCMessage *message,
                                const ProtobufCFieldDescriptor *field)
{
    return (char *)message + field->offset;
}
