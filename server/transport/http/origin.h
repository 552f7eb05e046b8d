/* Keeps web pages from using a visitor's browser to call the daemon. Pure.
 *
 * Sending no CORS headers stops a page from reading an answer, but not from asking: an <img> would
 * still use up order numbers. So a request that a browser marks as another origin's is refused.
 *
 * A page can also point its own name at 127.0.0.1 (DNS rebinding), and is then of the same origin.
 * Or it can ask for 0.0.0.0, which reaches loopback too, and to which a browser marks nothing. Only
 * the Host header gives those away. */
#pragma once

#include "base/error.h"
#include "transport/http/headers.h"

/* Fails if a page on another origin made this request. */
bool origin_check(const struct headers *headers, struct error *error);

/* Fails unless `host`, which may be nullptr, is a loopback address, localhost, or the name in the
 * listener's own HOST:PORT. */
bool origin_check_host(const char *host, const char *own_address, struct error *error);
