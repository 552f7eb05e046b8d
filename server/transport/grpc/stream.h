/* One gRPC call on a connection, from its request's headers to its response's last byte. I/O loop
 * only.
 *
 * The request's path picks a `stream_service`, which gets the request's messages and answers with
 * stream_send and stream_finish. The client can close a stream at any moment. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

#include <protobuf-c/protobuf-c.h>

#include "api/call.h"
#include "base/arena.h"
#include "base/error.h"
#include "transport/grpc/channel.h"
#include "transport/grpc/framing.h"
#include "wire/text.h"

struct stream;

/* What gRPC puts before the name of each service in the RPC table. */
#define STREAM_PACKAGE "firn.v1."

enum {
    STREAM_METADATA_BYTES = 16384,
};

/* All but `receive` and `run` are optional. Once the stream is finished, none is called. */
struct stream_service {
    size_t message_limit_bytes;
    bool many_requests; /* otherwise it gets exactly one */
    /* The headers are in. */
    void (*open)(struct stream *stream, struct text service, struct text method);
    void (*receive)(struct stream *stream, struct text message);
    /* The request is complete, and the connection has room for a response. */
    void (*run)(struct stream *stream);
    /* A few times a second. */
    void (*tick)(struct stream *stream);
    /* The stream has failed, or has closed unfinished. */
    void (*abandon)(struct stream *stream, const struct error *why);
};

extern const struct stream_service unary_service, health_service, watch_service, reflection_service;

/* A value ends in a NUL, and has no data if it was not sent. */
struct metadata {
    struct text method, path, content_type, timeout, authorization;
    struct text traceparent, request_id, idempotency_key;
    size_t size;
};

struct stream {
    struct channel *channel;
    int32_t id;
    TAILQ_ENTRY(stream) link, queue_link;
    bool queued; /* it waits for its turn to run */

    struct metadata metadata;
    struct framing_reader reader;
    size_t messages, request_bytes;
    int64_t run_by_ms; /* when it fails unless it has run; 0 for never */

    const struct stream_service *service;
    union {
        struct {
            struct call *call;
            bool dispatched;
        } unary;
        struct {
            bool known_service;
            int last_status;
        } health;
    };

    uint8_t *output;
    size_t output_size, output_sent;
    bool responding, finished;
    const struct error *failure;

    struct arena arena;
    alignas(max_align_t) char arena_bytes[];
};

/* For the session (stream.c). */

/* nullptr if the connection holds too much already. */
struct stream *stream_create(struct channel *channel, int32_t id);
void stream_on_header(struct stream *stream, struct text name, struct text value);
void stream_on_headers_end(struct stream *stream);
void stream_on_data(struct stream *stream, struct text data);
/* True if the stream now needs stream_run. */
bool stream_on_request_end(struct stream *stream);
void stream_run(struct stream *stream);
void stream_tick(struct stream *stream, int64_t now_ms);
void stream_destroy(struct stream *stream);

/* For services (response.c). These do nothing to a finished stream. stream_send fails the stream if
 * too much is waiting for the client to read it. */
void stream_send(struct stream *stream, const ProtobufCMessage *message);
void stream_finish(struct stream *stream);
void stream_fail(struct stream *stream, const struct error *error);
void stream_refuse(struct stream *stream, enum status status, const char *message);

/* Answers a request that is not gRPC at all. `http_status` is a literal. */
void stream_reject(struct stream *stream, const char *http_status, const char *message);
