#include "envelope.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "failure.h"
#include "firn/v1/envelope.pb-c.h"
#include "wire/limits.h"

firn_status envelope_write(const struct envelope *envelope, uint8_t **bytes, size_t *size)
{
    Firn__V1__Request request = FIRN__V1__REQUEST__INIT;
    request.method = (char *)envelope->method;
    request.token = (char *)envelope->token;
    request.timeout_ms = envelope->timeout_ms;
    request.body.len = protobuf_c_message_get_packed_size(envelope->request);
    *size = firn__v1__request__get_packed_size(&request);
    if (*size > LIMIT_REQUEST_BYTES) {
        return FAIL(FIRN_INVALID_ARGUMENT, "the request is larger than 1 MiB");
    }
    *bytes = malloc(*size + request.body.len);
    if (!*bytes) {
        return FAIL_NO_MEMORY();
    }
    request.body.data = *bytes + *size;
    protobuf_c_message_pack(envelope->request, request.body.data);
    firn__v1__request__pack(&request, *bytes);
    return FIRN_OK;
}

/* A Reply whose body is read as a nested message, which is the same on the wire. That saves
 * allocating and copying every ID once more. */
struct typed_reply {
    ProtobufCMessageDescriptor type;
    ProtobufCFieldDescriptor fields[3];
};

static void describe(struct typed_reply *typed, const ProtobufCMessageDescriptor *body_type)
{
    typed->type = firn__v1__reply__descriptor;
    assert(typed->type.n_fields == 3 && typed->type.fields[2].type == PROTOBUF_C_TYPE_BYTES);
    memcpy(typed->fields, typed->type.fields, sizeof typed->fields);
    typed->fields[2].type = PROTOBUF_C_TYPE_MESSAGE;
    typed->fields[2].descriptor = body_type;
    typed->fields[2].offset = offsetof(Firn__V1__Reply, body.data);
    typed->type.fields = typed->fields;
    typed->type.message_init = nullptr; /* the generated one would put the plain descriptor back */
}

firn_status envelope_read(const void *bytes, size_t size, const ProtobufCMessageDescriptor *type,
                          void **response)
{
    struct typed_reply typed;
    describe(&typed, type);
    Firn__V1__Reply *reply = (void *)protobuf_c_message_unpack(&typed.type, nullptr, size, bytes);
    if (!reply) {
        return FAIL(FIRN_INTERNAL, "the reply is not a %s of Firn's", type->short_name);
    }
    firn_status status;
    if (reply->status != FIRN_OK) {
        status = FAIL(reply->status <= FIRN_UNAUTHENTICATED ? reply->status : FIRN_UNKNOWN, "%s",
                      reply->message);
    } else {
        /* A response with only zero values takes no bytes, and so is absent. */
        *response = reply->body.data ? (void *)reply->body.data
                                     : protobuf_c_message_unpack(type, nullptr, 0, nullptr);
        reply->body.data = nullptr;
        status = *response ? FIRN_OK : FAIL_NO_MEMORY();
    }
    envelope_free_response(reply);
    return status;
}

void envelope_free_response(void *response)
{
    if (response) {
        protobuf_c_message_free_unpacked(response, nullptr);
    }
}
