/* A connection's HTTP/2 state: turns nghttp2's frames into streams. No sockets; I/O loop only. */
#pragma once

#include <stdint.h>
#include <sys/queue.h>

#include "transport/grpc/channel.h"

struct stream;

enum {
    SESSION_STREAMS = 128,
};

struct session {
    struct channel *channel;
    bool greeted, draining;
    TAILQ_HEAD(, stream) streams, queue;
};

void session_init(struct session *session, struct channel *channel);
void session_release(struct session *session);

/* Runs the complete request that has waited longest. False if there is none. */
bool session_run_next(struct session *session);

/* Ends streams that are past their deadline. Call it a few times a second while there are any. */
void session_tick(struct session *session, int64_t now_ms);

void session_drain(struct session *session);
