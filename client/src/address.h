/* Where a server's name leads. nng would dial only the first address, and neither it nor libc puts
 * a deadline on a lookup, so names are looked up here, each on a thread that nobody waits for. */
#pragma once

#include <sys/socket.h>

#include "server.h"

enum {
    ADDRESSES_MAX = 64
};

struct address {
    const struct server *server;
    struct sockaddr_storage socket;
    socklen_t socket_size;
    char url[120]; /* with no name in it */
};

struct lookup;

/* nullptr if the process is out of memory or threads. A path or a numeric host is done at once. */
struct lookup *lookup_start(const struct server *server);

bool lookup_is_done(const struct lookup *lookup);

/* Once done: the addresses, which the lookup owns; or none, and a static sentence in *fault. */
size_t lookup_addresses(const struct lookup *lookup, const struct address **addresses,
                        const char **fault);

/* At any time. The server may be freed afterwards. */
void lookup_release(struct lookup *lookup);
