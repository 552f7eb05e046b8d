#include "transport/nng/envelope.h"

#include <string.h>

#include <firn/v1/envelope.pb-c.h>

#include "api/api.h"
#include "wire/limits.h"

enum {
    WRAPPING_BYTES = 8192, /* allowed for the fields around the body */
    BODY_TAG = 3 << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
    BODY_PREFIX_BYTES = 11,
};

static bool refuse_size(struct call *call, size_t size)
{
    return error_set(&call->error, STATUS_RESOURCE_EXHAUSTED,
                     "the request has %zu bytes; the limit is %d", size, LIMIT_REQUEST_BYTES);
}

static bool admit(struct call *call, const Firn__V1__Request *request)
{
    const char *name = request->method;
    const char *dot = strrchr(name, '.');
    struct text service = {name, dot ? (size_t)(dot - name) : 0};
    return api_admit(call, service, text_of(dot ? dot + 1 : name), text_of(request->token));
}

bool envelope_read(struct call *call, struct text bytes)
{
    if (bytes.size > LIMIT_REQUEST_BYTES + WRAPPING_BYTES) {
        return refuse_size(call, bytes.size);
    }
    const Firn__V1__Request *request = call_unpack(call, &firn__v1__request__descriptor, bytes);
    if (!request) {
        return false;
    }
    call_set_trace(call, text_of(request->trace_id));
    call_set_timeout(call, request->timeout_ms);
    if (!admit(call, request)) {
        return false;
    }
    struct text body = {(const char *)request->body.data, request->body.len};
    if (body.size > LIMIT_REQUEST_BYTES) {
        return refuse_size(call, body.size);
    }
    call->request = call_unpack(call, call->rpc->request, body);
    return call->request != nullptr;
}

static Firn__V1__Reply failure_of(const struct call *call)
{
    Firn__V1__Reply reply = FIRN__V1__REPLY__INIT;
    reply.status = call->error.status;
    reply.message = (char *)call->error.message;
    return reply;
}

/* A successful Reply is only its body. Opening that field here lets the response be encoded in
 * place, where protobuf-c would need it in a buffer of its own first. */
static size_t open_body(size_t body_size, uint8_t *out)
{
    size_t size = 0;
    out[size++] = BODY_TAG;
    for (; body_size >= 0x80; body_size >>= 7) {
        out[size++] = (uint8_t)(body_size | 0x80);
    }
    out[size++] = (uint8_t)body_size;
    return size;
}

size_t envelope_size(const struct call *call)
{
    if (!call->response) {
        Firn__V1__Reply reply = failure_of(call);
        return firn__v1__reply__get_packed_size(&reply);
    }
    uint8_t prefix[BODY_PREFIX_BYTES];
    size_t body_size = protobuf_c_message_get_packed_size(call->response);
    return open_body(body_size, prefix) + body_size;
}

void envelope_write(const struct call *call, uint8_t *out)
{
    if (!call->response) {
        Firn__V1__Reply reply = failure_of(call);
        firn__v1__reply__pack(&reply, out);
        return;
    }
    out += open_body(protobuf_c_message_get_packed_size(call->response), out);
    protobuf_c_message_pack(call->response, out);
}
