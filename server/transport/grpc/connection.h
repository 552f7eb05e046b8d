/* One gRPC client's socket: moves bytes between it and the HTTP/2 session, and runs the
 * session's streams. I/O loop only.
 *
 * All that one read brings is answered in one write. A connection runs its requests in turns of
 * about 256 KiB of replies, and not while that much is unsent, so a bulk caller neither delays the
 * others for long nor makes the daemon hold its whole pipeline. */
#pragma once

#include <sys/queue.h>

#include "api/api.h"
#include "transport/grpc/account.h"
#include "transport/listener.h"

struct connection;

/* What the connections of one port share. */
struct connections {
    struct api *api;
    struct listener *listener;
    struct account_totals totals;
    LIST_HEAD(, connection) all;
};

/* Takes over `fd`. A connection frees itself when it closes. */
void connection_open(struct connections *connections, int fd);

/* Sends GOAWAY to each. Calls already sent are answered. */
void connections_drain(struct connections *connections);
void connections_close(struct connections *connections);
