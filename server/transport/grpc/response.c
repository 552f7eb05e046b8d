/* A stream's response: headers, then messages as the client's window allows, then the status. */
#include <string.h>

#include <nghttp2/nghttp2.h>

#include "base/memory.h"
#include "transport/backlog.h"
#include "transport/grpc/stream.h"

enum {
    ALWAYS_SENT_BYTES = 4096,
};

/* For literals: nghttp2 does not copy them. */
static nghttp2_nv header(const char *name, const char *value)
{
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value),
                        NGHTTP2_NV_FLAG_NO_COPY_NAME | NGHTTP2_NV_FLAG_NO_COPY_VALUE};
}

/* Fills one or two fields, and returns how many. */
static size_t write_status(struct stream *stream, nghttp2_nv *fields)
{
    const struct error *failure = stream->failure;
    if (!failure) {
        fields[0] = header("grpc-status", "0");
        return 1;
    }
    char *message = arena_alloc(&stream->arena, 3 * strlen(failure->message) + 1);
    message[framing_write_message(failure->message, message)] = '\0';
    fields[0] = header("grpc-status", arena_format(&stream->arena, "%d", failure->status));
    fields[1] = header("grpc-message", message);
    /* A reset can free the stream while this frame is still queued. */
    fields[0].flags = fields[1].flags = NGHTTP2_NV_FLAG_NONE;
    return 2;
}

static ssize_t read_output(nghttp2_session *session, int32_t id, uint8_t *buffer, size_t size,
                           uint32_t *flags, nghttp2_data_source *source, void *)
{
    struct stream *stream = source->ptr;
    size_t left = stream->output_size - stream->output_sent;
    if (left == 0 && !stream->finished) {
        return NGHTTP2_ERR_DEFERRED;
    }
    size = size < left ? size : left;
    memcpy(buffer, stream->output + stream->output_sent, size);
    stream->output_sent += size;
    stream->channel->idle_ticks = 0;
    if (size < left) {
        return (ssize_t)size;
    }
    account_release_output(&stream->channel->account, stream->output_size);
    stream->output_size = stream->output_sent = 0;
    if (stream->finished) {
        *flags |= NGHTTP2_DATA_FLAG_EOF | NGHTTP2_DATA_FLAG_NO_END_STREAM;
        nghttp2_nv trailers[2];
        nghttp2_submit_trailer(session, id, trailers, write_status(stream, trailers));
    }
    return (ssize_t)size;
}

/* A response that is finished before it starts is one frame, with its status among the headers. */
static void respond(struct stream *stream, const char *http_status)
{
    nghttp2_session *session = stream->channel->http2;
    if (stream->responding) {
        nghttp2_session_resume_data(session, stream->id);
        return;
    }
    stream->responding = true;
    nghttp2_nv fields[4] = {header(":status", http_status),
                            header("content-type", "application/grpc")};
    if (stream->finished) {
        nghttp2_submit_response(session, stream->id, fields, 2 + write_status(stream, fields + 2),
                                nullptr);
    } else {
        nghttp2_data_provider body = {.source.ptr = stream, .read_callback = read_output};
        nghttp2_submit_response(session, stream->id, fields, 2, &body);
    }
}

void stream_send(struct stream *stream, const ProtobufCMessage *message)
{
    if (stream->finished) {
        return;
    }
    size_t message_size = protobuf_c_message_get_packed_size(message);
    size_t size = FRAMING_PREFIX_BYTES + message_size;
    if (stream->output_size + size > ALWAYS_SENT_BYTES &&
        !account_has_room(&stream->channel->account, size)) {
        struct error error;
        backlog_refuse(&error);
        stream_fail(stream, &error);
        return;
    }
    stream->output = memory_resize(stream->output, stream->output_size + size);
    uint8_t *end = stream->output + stream->output_size;
    framing_write_prefix(end, message_size);
    protobuf_c_message_pack(message, end + FRAMING_PREFIX_BYTES);
    stream->output_size += size;
    account_hold_output(&stream->channel->account, size);
    respond(stream, "200");
}

void stream_finish(struct stream *stream)
{
    if (!stream->finished) {
        stream->finished = true;
        respond(stream, "200");
    }
}

static void fail(struct stream *stream, const char *http_status, const struct error *error)
{
    if (stream->finished) {
        return;
    }
    stream->finished = true;
    stream->failure = memcpy(arena_alloc(&stream->arena, sizeof *error), error, sizeof *error);
    respond(stream, http_status);
    if (stream->service && stream->service->abandon) {
        stream->service->abandon(stream, stream->failure);
    }
}

void stream_fail(struct stream *stream, const struct error *error)
{
    fail(stream, "200", error);
}

void stream_refuse(struct stream *stream, enum status status, const char *message)
{
    struct error error;
    error_set(&error, status, "%s", message);
    fail(stream, "200", &error);
}

void stream_reject(struct stream *stream, const char *http_status, const char *message)
{
    struct error error;
    error_set(&error, STATUS_INVALID_ARGUMENT, "%s", message);
    fail(stream, http_status, &error);
}
