/* One address that the REP socket listens on. One thread at a time, unless noted. */
#pragma once

#include <stdatomic.h>

#include <nng/nng.h>
#include <nng/supplemental/tls/tls.h>

#include "api/api.h"
#include "base/error.h"

struct port {
    const char *url;
    char *own_url; /* how this process reaches it */
    bool tls;
    char *path;             /* of an IPC socket */
    int lock_fd;            /* beside an IPC path; otherwise -1 */
    atomic_int listener_id; /* any thread may read it */
    atomic_uint arrivals;   /* connections that reached the socket; the socket's owner counts */
};

/* Checks that `url` may be listened on. Call port_release afterwards, on failure too, and only
 * once the socket is closed. */
bool port_claim(struct port *port, const struct features *features, const char *url,
                struct error *error);
void port_release(struct port *port);

bool port_listen(struct port *port, nng_socket socket, nng_tls_config *tls, struct error *error);

/* Stops listening, and closes the port's connections. */
void port_close(struct port *port);

/* For new connections, but the next one: nng has prepared for that with the old configuration. */
void port_set_tls(struct port *port, nng_tls_config *tls);

/* Connects to the port as a client does. True if the connection is greeted and never reaches the
 * socket, or if the IPC path is gone. With no greeting, as when descriptors have run out, listening
 * again would not help, and the answer is false. Any thread; blocks for up to a few seconds. */
bool port_is_wedged(const struct port *port, nng_tls_config *client_tls);
