/* Who may have which path: the checks of origin and token that come before a call's own. */
#pragma once

#include "api/auth.h"
#include "base/error.h"
#include "config/settings.h"
#include "transport/http/headers.h"
#include "transport/http/pages.h"
#include "transport/http/routes.h"

struct gate {
    struct auth *auth;
    const struct settings *settings;
    bool checks_host; /* on loopback without TLS, where a page could rebind its own name */
};

/* Whether the settings let anyone call `route`. */
bool gate_is_open(const struct gate *gate, const struct route *route);

/* `route` is nullptr for an unknown path. The token is left to the call, or to gate_check_token. */
bool gate_check_route(const struct gate *gate, const struct headers *headers,
                      const struct route *route, struct error *error);
bool gate_check_page(const struct gate *gate, const struct headers *headers,
                     const struct page *page, struct error *error);
bool gate_check_token(const struct gate *gate, const struct headers *headers, struct error *error);
