#include "transport/grpc/stream.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/memory.h"
#include "wire/limits.h"

enum {
    ARENA_BYTES = 512,
    OVERHEAD_BYTES = 4096,      /* what a stream and its call hold besides their messages */
    HEADER_OVERHEAD_BYTES = 32, /* as HTTP/2 counts a header list's size */
};

#define LITERAL(string) {string, sizeof(string) - 1}

static const struct {
    struct text name;
    size_t offset;
} headers[] = {
    {LITERAL(":method"), offsetof(struct metadata, method)},
    {LITERAL(":path"), offsetof(struct metadata, path)},
    {LITERAL("content-type"), offsetof(struct metadata, content_type)},
    {LITERAL("grpc-timeout"), offsetof(struct metadata, timeout)},
    {LITERAL("authorization"), offsetof(struct metadata, authorization)},
    {LITERAL("traceparent"), offsetof(struct metadata, traceparent)},
    {LITERAL("x-request-id"), offsetof(struct metadata, request_id)},
    {LITERAL("idempotency-key"), offsetof(struct metadata, idempotency_key)},
};

static const struct {
    struct text path;
    const struct stream_service *service;
} standard_services[] = {
    {LITERAL("/grpc.health.v1.Health/Check"), &health_service},
    {LITERAL("/grpc.health.v1.Health/Watch"), &watch_service},
    {LITERAL("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo"), &reflection_service},
    {LITERAL("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"),
     &reflection_service},
};

static bool same(struct text a, struct text b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static bool starts_with(struct text text, const char *prefix)
{
    return text.size >= strlen(prefix) && strncasecmp(text.data, prefix, strlen(prefix)) == 0;
}

struct stream *stream_create(struct channel *channel, int32_t id)
{
    if (!account_has_room(&channel->account, OVERHEAD_BYTES)) {
        return nullptr;
    }
    account_hold(&channel->account, OVERHEAD_BYTES);
    struct stream *stream = memory_resize(nullptr, sizeof *stream + ARENA_BYTES);
    *stream = (struct stream){
        .channel = channel,
        .id = id,
        .run_by_ms = clock_boot_ms() + DEFAULT_TIMEOUT_MS,
        .arena = arena_over(stream->arena_bytes, ARENA_BYTES),
    };
    return stream;
}

void stream_destroy(struct stream *stream)
{
    if (!stream->finished && stream->service && stream->service->abandon) {
        struct error why;
        error_set(&why, STATUS_CANCELLED, "the client went away");
        stream->service->abandon(stream, &why);
    }
    account_release(&stream->channel->account, OVERHEAD_BYTES + stream->request_bytes);
    account_release_output(&stream->channel->account, stream->output_size);
    free(stream->output);
    arena_release(&stream->arena);
    free(stream);
}

void stream_on_header(struct stream *stream, struct text name, struct text value)
{
    stream->metadata.size += name.size + value.size + HEADER_OVERHEAD_BYTES;
    if (stream->metadata.size > STREAM_METADATA_BYTES) {
        return;
    }
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        if (same(name, headers[i].name)) {
            struct text *field = (struct text *)((char *)&stream->metadata + headers[i].offset);
            *field = (struct text){arena_string(&stream->arena, value), value.size};
            stream->request_bytes += value.size;
            account_hold(&stream->channel->account, value.size);
            return;
        }
    }
}

static bool is_protobuf_grpc(struct text type)
{
    static const char bare[] = "application/grpc";
    return starts_with(type, "application/grpc+proto") ||
           (starts_with(type, bare) &&
            (type.size == strlen(bare) || type.data[strlen(bare)] == ';'));
}

static const struct stream_service *service_at(struct text path)
{
    for (size_t i = 0; i < COUNT_OF(standard_services); i++) {
        if (same(path, standard_services[i].path)) {
            return standard_services[i].service;
        }
    }
    return &unary_service;
}

void stream_on_headers_end(struct stream *stream)
{
    const struct metadata *metadata = &stream->metadata;
    if (metadata->size > STREAM_METADATA_BYTES) {
        struct error error;
        error_set(&error, STATUS_RESOURCE_EXHAUSTED, "the metadata has %zu bytes; the limit is %d",
                  metadata->size, STREAM_METADATA_BYTES);
        stream_fail(stream, &error);
    } else if (!same(metadata->method, text_of("POST"))) {
        stream_reject(stream, "405", "this port serves gRPC, whose requests are POSTs");
    } else if (!is_protobuf_grpc(metadata->content_type)) {
        stream_reject(stream, "415",
                      "this port serves gRPC; content-type must be application/grpc");
    }
    if (stream->finished) {
        return;
    }
    stream->service = service_at(metadata->path);
    stream->reader.limit_bytes = stream->service->message_limit_bytes;
    if (stream->service->many_requests) {
        stream->run_by_ms = 0;
    }
    if (stream->service->open) {
        struct text service;
        struct text method;
        framing_split_path(metadata->path, &service, &method);
        stream->service->open(stream, service, method);
    }
}

void stream_on_data(struct stream *stream, struct text data)
{
    if (stream->finished) {
        return;
    }
    if (stream->request_bytes + data.size > OVERHEAD_BYTES &&
        !account_has_room(&stream->channel->account, data.size)) {
        stream_refuse(stream, STATUS_RESOURCE_EXHAUSTED,
                      "too many large requests at once; send fewer together");
        return;
    }
    stream->request_bytes += data.size;
    account_hold(&stream->channel->account, data.size);

    while (data.size > 0 && !stream->finished) {
        if (stream->messages > 0 && !stream->service->many_requests) {
            stream_refuse(stream, STATUS_UNIMPLEMENTED, "this method takes one request message");
            return;
        }
        struct text message;
        struct error error;
        switch (framing_read(&stream->reader, &data, &stream->arena, &message, &error)) {
        case FRAMING_MESSAGE:
            stream->messages++;
            stream->service->receive(stream, message);
            break;
        case FRAMING_FAILED:
            stream_fail(stream, &error);
            break;
        case FRAMING_MORE:
            break;
        }
    }
}

bool stream_on_request_end(struct stream *stream)
{
    if (stream->finished) {
        return false;
    }
    if (stream->reader.received > 0) {
        stream_refuse(stream, STATUS_INTERNAL, "the request ends in the middle of a message");
    } else if (stream->messages == 0 && !stream->service->many_requests) {
        stream_refuse(stream, STATUS_UNIMPLEMENTED, "this method takes one request message");
    }
    return !stream->finished;
}

void stream_run(struct stream *stream)
{
    stream->run_by_ms = 0;
    if (!stream->finished) {
        stream->service->run(stream);
    }
}

void stream_tick(struct stream *stream, int64_t now_ms)
{
    if (stream->finished) {
        return;
    }
    if (stream->run_by_ms > 0 && now_ms >= stream->run_by_ms) {
        stream_refuse(stream, STATUS_DEADLINE_EXCEEDED,
                      stream->queued ? "the deadline passed behind earlier, unread replies"
                                     : "the deadline passed before all of the request arrived");
    } else if (stream->service && stream->service->tick) {
        stream->service->tick(stream);
    }
}
