/* A client's servers and options, completed from the environment and the defaults, and checked.
 * They never change, so any thread may read them. */
#pragma once

#include "credentials.h"
#include "firn.h"
#include "server.h"

enum {
    SERVERS_MAX = 64
};

struct settings {
    struct server servers[SERVERS_MAX];
    size_t server_count;
    int64_t timeout_ms;
    int64_t max_age_ms;
    bool no_cache;
    struct token token;
    /* Each may be nullptr. The files are read again later, so that they can be rotated. */
    char *token_file, *ca_file, *cert_file, *key_file, *tls_server_name;
};

/* `settings` starts zeroed, and needs settings_free even after a failure. */
firn_status settings_load(struct settings *settings, const char *servers,
                          const firn_options *options);
void settings_free(struct settings *settings);
