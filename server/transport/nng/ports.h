/* The addresses of the `listen` setting, and a thread that keeps them working.
 *
 * Before nng 1.6, one peer that goes away at the wrong moment of the greeting stops a listener for
 * good, while it still accepts and greets. So the thread connects to each port regularly. When
 * such a connection does not reach the socket, the daemon is unready until it listens again. */
#pragma once

#include <nng/nng.h>

#include "api/api.h"
#include "base/error.h"

struct ports;

/* Never nullptr, and not listening yet. */
struct ports *ports_create(struct api *api, nng_socket socket);
bool ports_listen(struct ports *ports, struct error *error);

/* Reads the certificates again, if a port has TLS. On failure the old ones stay. */
bool ports_reload(struct ports *ports, struct error *error);

/* Any thread: a connection has reached the socket, or nng has freed one. */
void ports_count_arrival(struct ports *ports, nng_pipe pipe);
void ports_count_departure(struct ports *ports);

/* Any thread: whether nng has stopped freeing closed connections, such as the checks' own. On 1.5 a
 * client that goes away in the middle of a message can cause that, and nothing undoes it. */
bool ports_are_leaking(const struct ports *ports);

/* Shutdown: ports_stop_checking, close the socket, ports_destroy. */
void ports_stop_checking(struct ports *ports);
void ports_destroy(struct ports *ports);
