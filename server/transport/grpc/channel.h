/* The part of a connection that its session and its streams use. The connection owns it. */
#pragma once

#include <event2/event.h>
#include <nghttp2/nghttp2.h>

#include "api/api.h"
#include "transport/grpc/account.h"

struct channel {
    struct api *api;
    nghttp2_session *http2; /* the session creates and frees it */
    struct account account;
    struct event *turn; /* runs requests and sends frames */
    int idle_ticks;     /* since the client last took any of a response */
};

/* For frames that were made outside the connection's own callbacks: sends them soon, together. */
static inline void channel_wake(struct channel *channel)
{
    event_active(channel->turn, EV_TIMEOUT, 0);
}
