/* Opens one connection: looks up the host, then tries its addresses in turn, until one leads
 * through TLS and the greeting to the right kind of server. Each gets redis.timeout. */
#pragma once

#include "redis/access.h"
#include "redis/lookup.h"

struct bufferevent;
struct dial;

/* Called once, on the loop, never before dial_start returns; the dial is gone by then. On success
 * the callee owns `stream`. On failure that is nullptr, and `error` says why. */
typedef void dial_done(struct bufferevent *stream, const struct address *address,
                       const struct error *error, void *context);

/* `access` and `endpoint` must outlive the dial. */
struct dial *dial_start(const struct access *access, const struct redis_endpoint *endpoint,
                        enum peer peer, dial_done *done, void *context);

/* Takes nullptr. */
void dial_cancel(struct dial *dial);

/* Says why `stream` ended, from inside its event callback. */
void dial_explain(struct bufferevent *stream, short events, struct error *error);
