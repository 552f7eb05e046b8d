/* One address that the REP socket listens on. One thread at a time, unless noted. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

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

enum port_health {
    PORT_SERVING,
    PORT_WEDGED,  /* new connections are greeted and then lost, or its IPC path is gone */
    PORT_UNKNOWN, /* there was no greeting, as when descriptors have run out */
};

/* Connects to the port as a client does. Any thread; blocks for up to a few seconds. */
enum port_health port_check(const struct port *port, nng_tls_config *client_tls);
