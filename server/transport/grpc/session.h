/* A connection's HTTP/2 state: turns nghttp2's frames into streams. No sockets; I/O loop only. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

#include <nghttp2/nghttp2.h>

#include "api/api.h"

struct connection;
struct stream;

enum {
    SESSION_STREAMS = 128,
};

struct session {
    nghttp2_session *http2;
    struct connection *connection;
    struct api *api;
    bool greeted, draining;
    TAILQ_HEAD(, stream) streams, queue;
};

void session_init(struct session *session, struct connection *connection, struct api *api);
void session_release(struct session *session);

/* Runs the complete request that has waited longest. False if there is none. */
bool session_run_next(struct session *session);

/* Ends streams that are past their deadline. Call it a few times a second while there are any. */
void session_tick(struct session *session, int64_t now_ms);

void session_drain(struct session *session);
