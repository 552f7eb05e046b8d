#include "address.h"

#include <netdb.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>

#include "thread.h"

struct lookup {
    atomic_int holders;
    atomic_bool done;
    struct server copy; /* the thread may outlive the original */
    const struct server *server;
    int error;
    size_t count;
    struct address addresses[ADDRESSES_MAX];
};

static void add(struct lookup *lookup, const void *socket, socklen_t size, const char *host)
{
    struct address *address = &lookup->addresses[lookup->count++];
    *address = (struct address){.server = lookup->server, .socket_size = size};
    memcpy(&address->socket, socket, size);
    server_write_url(&lookup->copy, host, address->url, sizeof address->url);
}

static bool resolve(struct lookup *lookup, int flags)
{
    char port[8];
    snprintf(port, sizeof port, "%u", lookup->copy.port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV | flags};
    struct addrinfo *found;
    lookup->error = getaddrinfo(lookup->copy.host, port, &hints, &found);
    if (lookup->error) {
        return false;
    }
    for (struct addrinfo *at = found; at && lookup->count < ADDRESSES_MAX; at = at->ai_next) {
        char host[64];
        if (!getnameinfo(at->ai_addr, at->ai_addrlen, host, sizeof host, nullptr, 0,
                         NI_NUMERICHOST)) {
            add(lookup, at->ai_addr, at->ai_addrlen, host);
        }
    }
    freeaddrinfo(found);
    return true;
}

static bool resolve_without_asking(struct lookup *lookup)
{
    if (lookup->copy.scheme != SCHEME_IPC) {
        return resolve(lookup, AI_NUMERICHOST);
    }
    struct sockaddr_un path = {.sun_family = AF_UNIX};
    memcpy(path.sun_path, lookup->copy.host, sizeof path.sun_path);
    add(lookup, &path, sizeof path, lookup->copy.host);
    return true;
}

static void *ask_resolver(void *argument)
{
    struct lookup *lookup = argument;
    resolve(lookup, 0);
    lookup->done = true;
    lookup_release(lookup);
    return nullptr;
}

struct lookup *lookup_start(const struct server *server)
{
    struct lookup *lookup = calloc(1, sizeof *lookup);
    if (!lookup) {
        return nullptr;
    }
    lookup->copy = *server;
    lookup->server = server;
    if (resolve_without_asking(lookup)) {
        lookup->holders = 1;
        lookup->done = true;
        return lookup;
    }
    lookup->holders = 2;
    pthread_t thread;
    if (!thread_start(&thread, ask_resolver, lookup)) {
        free(lookup);
        return nullptr;
    }
    thread_leave(thread, 0);
    return lookup;
}

bool lookup_is_done(const struct lookup *lookup)
{
    return lookup->done;
}

size_t lookup_addresses(const struct lookup *lookup, const struct address **addresses,
                        const char **fault)
{
    *addresses = lookup->addresses;
    *fault = lookup->error ? gai_strerror(lookup->error) : nullptr;
    return lookup->count;
}

void lookup_release(struct lookup *lookup)
{
    if (lookup && atomic_fetch_sub(&lookup->holders, 1) == 1) {
        free(lookup);
    }
}
