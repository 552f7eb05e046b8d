/* Answers the requests that reach a REP socket.
 *
 * An exchange is one nng context: it receives a request, runs the call and sends the reply. While
 * it waits, for Redis or for a slow reader, it receives nothing, so a few exchanges are always kept
 * receiving: one that leaves them short opens another, and one that comes back to a crowd closes.
 * Their callbacks run on nng's threads and never block.
 *
 * Waiting calls are bounded by the API. Unsent replies are bounded here, in size and in time. */
#pragma once

#include <nng/nng.h>

#include "api/api.h"

struct exchanges;

struct exchanges *exchanges_start(struct api *api, nng_socket socket);

/* Shutdown, once no call is waiting: exchanges_finish gives unsent replies a moment to leave, and
 * no request is looked at after it. Close the socket, then call exchanges_destroy. */
void exchanges_finish(struct exchanges *exchanges);
void exchanges_destroy(struct exchanges *exchanges);
