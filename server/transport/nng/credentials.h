/* TLS for nng's listeners, which use nng's own TLS library and not OpenSSL. One thread at a time.
 */
#pragma once

#include <nng/nng.h>
#include <nng/supplemental/tls/tls.h>

#include "base/error.h"
#include "config/settings.h"

struct credentials {
    nng_tls_config *server;
    /* For the daemon's check of its own listeners. Where clients must show a certificate, it shows
     * one made for this process, whose key is never written anywhere. */
    nng_tls_config *self_check;
    char *own_certificate;
};

/* Reads the files into zeroed or loaded `credentials`. On failure `server` stays as it was.
 * `self_check` is set once and does not change. */
bool credentials_load(struct credentials *credentials, const struct tls_settings *settings,
                      struct error *error);
void credentials_release(struct credentials *credentials);
