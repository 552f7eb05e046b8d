/* A call and its reply as the bytes of envelope.proto. Pure. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "firn.h"

struct envelope {
    const char *method;
    const ProtobufCMessage *request;
    const char *token;
    uint32_t timeout_ms;
};

/* On success the caller frees *bytes. */
firn_status envelope_write(const struct envelope *envelope, uint8_t **bytes, size_t *size);

/* Sets *response to a message of `type`, or fails with the daemon's own status and message. */
firn_status envelope_read(const void *bytes, size_t size, const ProtobufCMessageDescriptor *type,
                          void **response);

/* `response` may be nullptr. */
void envelope_free_response(void *response);
