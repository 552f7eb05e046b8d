/* The RPC table as gRPC methods: "/firn.v1.SERVICE/METHOD". */
#include <string.h>

#include "api/api.h"
#include "transport/grpc/stream.h"
#include "transport/labels.h"
#include "wire/limits.h"

/* A service of another package keeps its full name, which matches nothing in the table. */
static struct text without_package(struct text service)
{
    size_t size = strlen(STREAM_PACKAGE);
    if (service.size < size || memcmp(service.data, STREAM_PACKAGE, size) != 0) {
        return memchr(service.data, '.', service.size) ? service : text_of("");
    }
    return (struct text){service.data + size, service.size - size};
}

static void answer(struct stream *stream)
{
    struct call *call = stream->unary.call;
    stream->unary.call = nullptr;
    if (call->response) {
        stream_send(stream, call->response);
        stream_finish(stream);
    } else {
        stream_fail(stream, &call->error);
    }
    call_destroy(call);
}

static void on_end(struct call *call)
{
    struct stream *stream = call->owner;
    if (!stream) {
        call_destroy(call);
        return;
    }
    answer(stream);
    channel_wake(stream->channel);
}

static void open_call(struct stream *stream, struct text service, struct text method)
{
    const struct metadata *metadata = &stream->metadata;
    struct call *call = call_create(stream->channel->api, TRANSPORT_GRPC);
    call->owner = stream;
    call->on_end = on_end;
    stream->unary.call = call;

    struct labels labels = {metadata->traceparent.data, metadata->request_id.data,
                            metadata->idempotency_key.data};
    labels_apply(&labels, call);
    if (!api_admit(call, without_package(service), method,
                   auth_bearer_token(metadata->authorization))) {
        answer(stream);
        return;
    }
    account_admit(&stream->channel->account);
    if (metadata->timeout.data) {
        int64_t timeout_ms;
        if (!framing_read_timeout(metadata->timeout, &timeout_ms)) {
            stream_refuse(stream, STATUS_INVALID_ARGUMENT,
                          "grpc-timeout must be up to 8 digits and one of H, M, S, m, u and n");
            return;
        }
        call_set_timeout(call, timeout_ms);
    }
    stream->run_by_ms = call->deadline_ms;
}

static void receive(struct stream *stream, struct text message)
{
    struct call *call = stream->unary.call;
    call->request = call_unpack(call, call->rpc->request, message);
    if (!call->request) {
        answer(stream);
    }
}

static void run(struct stream *stream)
{
    stream->unary.dispatched = true;
    if (api_dispatch(stream->unary.call)) {
        answer(stream);
    }
}

static void abandon(struct stream *stream, const struct error *why)
{
    struct call *call = stream->unary.call;
    stream->unary.call = nullptr;
    if (call && stream->unary.dispatched) {
        call->owner = nullptr;
    } else if (call) {
        call->error = *why;
        call_destroy(call);
    }
}

const struct stream_service unary_service = {
    .message_limit_bytes = LIMIT_REQUEST_BYTES,
    .open = open_call,
    .receive = receive,
    .run = run,
    .abandon = abandon,
};
