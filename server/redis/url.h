/* Where Redis is. Pure.
 *
 *     redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE]
 *     unix://[USER:PASSWORD@]/PATH[?db=DATABASE]
 *     redis-sentinel://[USER:PASSWORD@]HOST[:PORT],HOST[:PORT].../NAME[/DATABASE]
 *     redis-cluster://[USER:PASSWORD@]HOST[:PORT],HOST[:PORT]...
 *
 * `rediss` in place of `redis` turns on TLS. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "wire/text.h"

enum {
    REDIS_HOST_BYTES = 256,
    REDIS_MAX_ENDPOINTS = 32,
};

struct redis_endpoint {
    char host[REDIS_HOST_BYTES]; /* a name, an address without brackets, or a socket's path */
    uint16_t port;               /* 0 for a Unix socket */
};

enum redis_topology {
    REDIS_SINGLE,
    REDIS_SENTINEL,
    REDIS_CLUSTER,
};

struct redis_url {
    enum redis_topology topology;
    bool tls;
    struct redis_endpoint endpoints[REDIS_MAX_ENDPOINTS];
    size_t endpoint_count;
    char username[256], password[4096]; /* empty if left out */
    char primary_name[256];             /* as the Sentinels know it */
    int database;
};

/* A message never quotes the text, because a mistyped URL may hold its password anywhere. */
bool redis_url_parse(struct redis_url *url, struct text text, struct error *error);

/* False if the host is empty or too long, or the port is no number from 1 to 65535. */
bool redis_endpoint_set(struct redis_endpoint *endpoint, struct text host, int64_t port);
bool redis_endpoint_equal(const struct redis_endpoint *a, const struct redis_endpoint *b);

/* For messages: "HOST:PORT", "[ADDRESS]:PORT" or the path. */
struct redis_endpoint_name {
    char text[REDIS_HOST_BYTES + 8];
};
struct redis_endpoint_name redis_endpoint_name(const struct redis_endpoint *endpoint);
