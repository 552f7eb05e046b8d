/* One gRPC client's socket: moves bytes between it and the HTTP/2 session, runs the session's
 * streams, and bounds what they hold. I/O loop only.
 *
 * All that one read brings is answered in one write. A connection runs its requests in turns of
 * about 256 KiB of replies, and not while that much is unsent, so a bulk caller neither delays the
 * others for long nor makes the daemon hold its whole pipeline. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>

#include <nghttp2/nghttp2.h>

#include "api/api.h"
#include "transport/listener.h"

struct connection;

/* What the connections of one port share. */
struct connections {
    struct api *api;
    struct listener *listener;
    /* Kept apart, so that health checks, which need no token, cannot crowd out calls. */
    size_t admitted_bytes, anonymous_bytes;
    LIST_HEAD(, connection) all;
};

/* Takes over `fd`. A connection frees itself when it closes. */
void connection_open(struct connections *connections, int fd);

/* Sends GOAWAY to each. Calls already sent are answered. */
void connections_drain(struct connections *connections);
void connections_close(struct connections *connections);

/* For streams. */

nghttp2_session *connection_session(struct connection *connection);

/* A response was made outside the connection's own callbacks: send it soon, with any others. */
void connection_wake(struct connection *connection);

/* A call's token was good: what the connection holds now counts among `admitted_bytes`. */
void connection_admit(struct connection *connection);

/* The account of memory. Output is held too, and also keeps further requests from running. */
bool connection_has_room(const struct connection *connection, size_t size);
void connection_hold(struct connection *connection, size_t size);
void connection_release(struct connection *connection, size_t size);
void connection_queue_output(struct connection *connection, size_t size);
void connection_dequeue_output(struct connection *connection, size_t size);

/* The client has taken some of a response. */
void connection_note_progress(struct connection *connection);
