/* A host's addresses. getaddrinfo blocks, so each lookup has a short-lived thread of its own. */
#pragma once

#include <stddef.h>
#include <sys/socket.h>

#include "base/error.h"
#include "redis/url.h"

struct event_base;
struct lookup;

struct address {
    struct sockaddr_storage storage; /* zero past `size`, so that addresses compare as bytes */
    socklen_t size;
};

struct addresses {
    struct address items[32];
    size_t count;
    struct error error; /* if there are none */
};

/* Called once, on the loop, never before lookup_start returns. The lookup is gone by then. */
typedef void lookup_done(const struct addresses *addresses, void *context);

struct lookup *lookup_start(struct event_base *base, const struct redis_endpoint *endpoint,
                            lookup_done *done, void *context);

/* Takes nullptr. Does not wait for the thread. */
void lookup_cancel(struct lookup *lookup);

/* Whether the host is a name, whose addresses may change. */
bool lookup_is_needed(const struct redis_endpoint *endpoint);

bool address_equal(const struct address *a, const struct address *b);
