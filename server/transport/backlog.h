/* How much the daemon holds for clients that send many calls at once and do not read the replies.
 * The nng and gRPC transports share these rules. Any thread. */
#pragma once

#include <stddef.h>

#include "base/error.h"

enum {
    BACKLOG_CONNECTION_BYTES = 32 << 20,
    BACKLOG_TRANSPORT_BYTES = 128 << 20,
    BACKLOG_SMALL_BYTES = 64 << 10, /* a connection may hold this much whatever the others hold */
    BACKLOG_STALL_MS = 10000,       /* the longest that a reply waits for its reader */
};

/* Whether a connection that already holds so much must not be given more. */
bool backlog_is_full(size_t connection_bytes, size_t transport_bytes);

/* What such a connection is sent in place of a reply. */
void backlog_refuse(struct error *error);

/* Logs and counts a connection that was closed for not reading. */
void backlog_report_cut(const char *transport);
