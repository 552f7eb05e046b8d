#include "transport/grpc/session.h"

#include "base/memory.h"
#include "transport/grpc/stream.h"
#include "wire/limits.h"

enum {
    STREAM_WINDOW_BYTES = LIMIT_REQUEST_BYTES + FRAMING_PREFIX_BYTES,
    CONNECTION_WINDOW_BYTES = 4 * LIMIT_REQUEST_BYTES,
    SETTINGS_NO_PRIORITIES = 9, /* RFC 9218; nghttp2 names it from 1.49 */
};

static struct stream *stream_of(nghttp2_session *http2, int32_t id)
{
    return nghttp2_session_get_stream_user_data(http2, id);
}

static bool opens_request(const nghttp2_frame *frame)
{
    return frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST;
}

static bool ends_stream(const nghttp2_frame *frame)
{
    return (frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA) &&
           (frame->hd.flags & NGHTTP2_FLAG_END_STREAM);
}

static int on_begin_headers(nghttp2_session *http2, const nghttp2_frame *frame, void *context)
{
    struct session *session = context;
    if (!opens_request(frame)) {
        return 0;
    }
    int32_t id = frame->hd.stream_id;
    struct stream *stream = stream_create(session->channel, id);
    if (!stream) {
        return nghttp2_submit_rst_stream(http2, NGHTTP2_FLAG_NONE, id, NGHTTP2_REFUSED_STREAM);
    }
    TAILQ_INSERT_TAIL(&session->streams, stream, link);
    return nghttp2_session_set_stream_user_data(http2, id, stream);
}

static int on_header(nghttp2_session *http2, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_size, const uint8_t *value, size_t value_size, uint8_t, void *)
{
    struct stream *stream = stream_of(http2, frame->hd.stream_id);
    if (stream && opens_request(frame)) {
        stream_on_header(stream, (struct text){(const char *)name, name_size},
                         (struct text){(const char *)value, value_size});
    }
    return 0;
}

static int on_data(nghttp2_session *http2, uint8_t, int32_t id, const uint8_t *data, size_t size,
                   void *)
{
    struct stream *stream = stream_of(http2, id);
    if (stream) {
        stream_on_data(stream, (struct text){(const char *)data, size});
    }
    return 0;
}

static int on_frame(nghttp2_session *http2, const nghttp2_frame *frame, void *context)
{
    struct session *session = context;
    session->greeted = true;
    if (frame->hd.type == NGHTTP2_PING && (frame->hd.flags & NGHTTP2_FLAG_ACK) &&
        session->draining) {
        session->draining = false;
        return nghttp2_submit_goaway(http2, NGHTTP2_FLAG_NONE,
                                     nghttp2_session_get_last_proc_stream_id(http2),
                                     NGHTTP2_NO_ERROR, nullptr, 0);
    }
    struct stream *stream = stream_of(http2, frame->hd.stream_id);
    if (stream && opens_request(frame)) {
        stream_on_headers_end(stream);
    }
    if (stream && ends_stream(frame) && stream_on_request_end(stream)) {
        stream->queued = true;
        TAILQ_INSERT_TAIL(&session->queue, stream, queue_link);
    }
    return 0;
}

static int on_frame_sent(nghttp2_session *http2, const nghttp2_frame *frame, void *context)
{
    const struct session *session = context;
    /* Not submitted with the GOAWAY, which it would overtake. */
    if (frame->hd.type == NGHTTP2_GOAWAY && session->draining) {
        return nghttp2_submit_ping(http2, NGHTTP2_FLAG_NONE, nullptr);
    }
    /* A request that was answered early is told to stop, and so does not keep its stream. */
    int32_t id = frame->hd.stream_id;
    if (ends_stream(frame) && nghttp2_session_get_stream_remote_close(http2, id) == 0) {
        return nghttp2_submit_rst_stream(http2, NGHTTP2_FLAG_NONE, id, NGHTTP2_NO_ERROR);
    }
    return 0;
}

static void remove_stream(struct session *session, struct stream *stream)
{
    if (stream->queued) {
        TAILQ_REMOVE(&session->queue, stream, queue_link);
    }
    TAILQ_REMOVE(&session->streams, stream, link);
    stream_destroy(stream);
}

static int on_stream_closed(nghttp2_session *http2, int32_t id, uint32_t, void *context)
{
    struct stream *stream = stream_of(http2, id);
    if (stream) {
        remove_stream(context, stream);
    }
    return 0;
}

void session_init(struct session *session, struct channel *channel)
{
    *session = (struct session){.channel = channel};
    TAILQ_INIT(&session->streams);
    TAILQ_INIT(&session->queue);

    nghttp2_session_callbacks *callbacks = nullptr;
    nghttp2_session_callbacks_new(&callbacks);
    memory_required(callbacks);
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_frame_sent);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_closed);
    nghttp2_session_server_new(&channel->http2, callbacks, session);
    memory_required(channel->http2);
    nghttp2_session_callbacks_del(callbacks);

    /* Without priorities nghttp2 keeps no tree of streams, nor closed and idle streams in it. */
    static const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, SESSION_STREAMS},
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, STREAM_WINDOW_BYTES},
        {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, STREAM_METADATA_BYTES},
        {SETTINGS_NO_PRIORITIES, 1},
    };
    nghttp2_submit_settings(channel->http2, NGHTTP2_FLAG_NONE, settings, COUNT_OF(settings));
    nghttp2_session_set_local_window_size(channel->http2, NGHTTP2_FLAG_NONE, 0,
                                          CONNECTION_WINDOW_BYTES);
}

void session_release(struct session *session)
{
    nghttp2_session_del(session->channel->http2);
    for (struct stream *stream = TAILQ_FIRST(&session->streams), *next; stream; stream = next) {
        next = TAILQ_NEXT(stream, link);
        remove_stream(session, stream);
    }
}

bool session_run_next(struct session *session)
{
    struct stream *stream = TAILQ_FIRST(&session->queue);
    if (!stream) {
        return false;
    }
    TAILQ_REMOVE(&session->queue, stream, queue_link);
    stream->queued = false;
    stream_run(stream);
    return true;
}

void session_tick(struct session *session, int64_t now_ms)
{
    struct stream *stream;
    TAILQ_FOREACH (stream, &session->streams, link) {
        stream_tick(stream, now_ms);
    }
}

/* The first GOAWAY only warns. The second, a round trip later, names the last stream, so no
 * request that was already on its way is refused. */
void session_drain(struct session *session)
{
    session->draining = true;
    nghttp2_submit_shutdown_notice(session->channel->http2);
}
