/* One entry in a list of servers, as the user wrote it. */
#pragma once

#include "firn.h"
#include "wire/text.h"

enum scheme {
    SCHEME_TCP,
    SCHEME_TLS,
    SCHEME_IPC
};

struct server {
    enum scheme scheme;
    char host[256]; /* a name, an address without brackets, or a socket's path */
    uint16_t port;
    char url[280]; /* spelt out in full */
};

firn_status server_parse(struct server *server, struct text entry);

/* The URL of `server`, with `host` in place of its own. */
void server_write_url(const struct server *server, const char *host, char *url, size_t size);
