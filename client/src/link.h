/* A way to one daemon, shared by any number of threads. It never resends and never recovers: once
 * broken it stays so, and its user opens another. */
#pragma once

#include <stdatomic.h>

#include "address.h"
#include "envelope.h"
#include "settings.h"
#include "wire/limits.h"

#define LINK_CLOSED "it closed the connection"
#define LINK_NOT_GREETED "it closed the connection without a greeting: does it expect tls+tcp://?"
#define LINK_WRONG_PROTOCOL "it does not speak nng: is this its HTTP, gRPC or TLS port?"

enum {
    LINK_MESSAGE_BYTES = LIMIT_REPLY_BYTES + 4 /* with the request's number */
};

/* One request and its reply. */
struct trip {
    const uint8_t *request; /* an encoded envelope */
    size_t request_size;
    int64_t deadline_ms;
    const ProtobufCMessageDescriptor *response_type;

    bool sent;      /* the daemon may have received it */
    bool answered;  /* and the status is the daemon's own */
    void *response; /* on success, for the caller to free */
};

struct link {
    const struct link_type *type;
    atomic_int holders;
    atomic_bool broken;
    int64_t opened_ms;
};

struct link_type {
    /* Does not wait for the network. */
    firn_status (*open)(struct link **link, const struct address *address,
                        const struct settings *settings);
    /* Without an answer it fails with FIRN_DEADLINE_EXCEEDED for silence, FIRN_UNAVAILABLE for a
     * connection that is refused or lost, and otherwise for a cause that trying again will not
     * cure. */
    firn_status (*exchange)(struct link *link, struct trip *trip);
    /* Breaks it, and so ends its exchanges. */
    void (*interrupt)(struct link *link);
    /* Frees it, and waits up to `patience_ms` for its connection to be gone. */
    void (*close)(struct link *link, int64_t patience_ms);
};

extern const struct link_type link_nng, link_plain;

/* Whether nng has stopped finishing closes, so that each link_nng keeps a thread and a descriptor.
 */
bool link_nng_is_stuck();

/* Opens the type of link that works in this process, with the caller as its one holder. */
firn_status link_open(struct link **link, const struct address *address,
                      const struct settings *settings);

/* The last holder closes it. `link` may be nullptr. */
void link_release(struct link *link, int64_t patience_ms);

/* For the types: reads the bytes that came back. */
firn_status link_take_reply(struct trip *trip, const void *bytes, size_t size);
