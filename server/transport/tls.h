/* The server's side of TLS, 1.2 or later, for HTTP and gRPC. One thread at a time. */
#pragma once

#include <openssl/ssl.h>

#include "base/error.h"
#include "config/settings.h"

struct tls;

/* `protocol` is the one name that ALPN may agree on, such as "h2". It and `settings`, which has a
 * certificate, must outlive the result. Close it after its last connection. */
struct tls *tls_open(const struct tls_settings *settings, const char *protocol,
                     struct error *error);
void tls_close(struct tls *tls);

/* Reads the files again, for new connections. On failure the old certificates stay. */
bool tls_reload(struct tls *tls, struct error *error);

/* The state for one new connection. The caller frees it. */
SSL *tls_session(struct tls *tls);
