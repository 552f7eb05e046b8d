/* TLS for an nng link. The server's certificate and name are always verified. */
#pragma once

#include <nng/nng.h>

#include "settings.h"

/* Reads the files anew, so each connection uses the current certificates. */
firn_status link_tls_configure(nng_dialer dialer, const struct server *server,
                               const struct settings *settings);
