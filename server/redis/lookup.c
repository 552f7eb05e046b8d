#include "redis/lookup.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include <event2/event.h>

#include "base/memory.h"

struct lookup {
    struct event *answered;
    int fd; /* -1 if no thread was started */
    struct addresses addresses;
    lookup_done *done;
    void *context;
};

/* The thread's own. It answers through a socket, so it shares nothing with a cancelled lookup. */
struct question {
    struct redis_endpoint endpoint;
    int fd;
};

static void resolve_path(const char *path, struct addresses *addresses)
{
    struct sockaddr_un local = {.sun_family = AF_UNIX};
    memcpy(local.sun_path, path, strnlen(path, sizeof local.sun_path - 1));
    memcpy(&addresses->items[0].storage, &local, sizeof local);
    addresses->items[0].size = sizeof local;
    addresses->count = 1;
}

static void resolve_host(const struct redis_endpoint *endpoint, struct addresses *addresses)
{
    char port[8];
    snprintf(port, sizeof port, "%u", endpoint->port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *list;
    int failure = getaddrinfo(endpoint->host, port, &hints, &list);
    if (failure) {
        error_set(&addresses->error, STATUS_UNAVAILABLE, "cannot look up the name: %s",
                  gai_strerror(failure));
        return;
    }
    for (struct addrinfo *item = list; item && addresses->count < COUNT_OF(addresses->items);
         item = item->ai_next) {
        struct address *address = &addresses->items[addresses->count++];
        memcpy(&address->storage, item->ai_addr, item->ai_addrlen);
        address->size = item->ai_addrlen;
    }
    freeaddrinfo(list);
}

static void *answer(void *context)
{
    struct question question = *(struct question *)context;
    free(context);
    struct addresses addresses;
    memset(&addresses, 0, sizeof addresses);
    resolve_host(&question.endpoint, &addresses);
    send(question.fd, &addresses, sizeof addresses, MSG_NOSIGNAL);
    close(question.fd);
    return nullptr;
}

/* Returns the socket that will hold the answer, or -1 and sets errno. */
static int start_thread(const struct redis_endpoint *endpoint)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        return -1;
    }
    struct question *question = memory_zeroed(sizeof *question);
    *question = (struct question){*endpoint, ends[1]};
    pthread_t thread;
    int failure = pthread_create(&thread, nullptr, answer, question);
    if (failure) {
        free(question);
        close(ends[0]);
        close(ends[1]);
        errno = failure;
        return -1;
    }
    pthread_detach(thread);
    return ends[0];
}

static void on_answered(evutil_socket_t fd, short, void *context)
{
    struct lookup ended = *(struct lookup *)context;
    if (fd >= 0 && recv(fd, &ended.addresses, sizeof ended.addresses, 0) <= 0) {
        error_set(&ended.addresses.error, STATUS_UNAVAILABLE, "the name lookup gave no answer");
    }
    lookup_cancel(context);
    ended.done(&ended.addresses, ended.context);
}

struct lookup *lookup_start(struct event_base *base, const struct redis_endpoint *endpoint,
                            lookup_done *done, void *context)
{
    struct lookup *lookup = memory_zeroed(sizeof *lookup);
    lookup->fd = -1;
    lookup->done = done;
    lookup->context = context;
    if (endpoint->port == 0) {
        resolve_path(endpoint->host, &lookup->addresses);
    } else if (!lookup_is_needed(endpoint)) {
        resolve_host(endpoint, &lookup->addresses);
    } else {
        lookup->fd = start_thread(endpoint);
        if (lookup->fd < 0) {
            error_set(&lookup->addresses.error, STATUS_UNAVAILABLE, "cannot look up the name: %s",
                      strerror(errno));
        }
    }

    lookup->answered = memory_required(
        event_new(base, lookup->fd, lookup->fd >= 0 ? EV_READ : 0, on_answered, lookup));
    if (lookup->fd >= 0) {
        event_add(lookup->answered, nullptr);
    } else {
        event_active(lookup->answered, EV_TIMEOUT, 0);
    }
    return lookup;
}

void lookup_cancel(struct lookup *lookup)
{
    if (!lookup) {
        return;
    }
    event_free(lookup->answered);
    if (lookup->fd >= 0) {
        close(lookup->fd);
    }
    free(lookup);
}

bool lookup_is_needed(const struct redis_endpoint *endpoint)
{
    struct in_addr ignored;
    return endpoint->port != 0 && !strchr(endpoint->host, ':') &&
           inet_pton(AF_INET, endpoint->host, &ignored) != 1;
}

bool address_equal(const struct address *a, const struct address *b)
{
    return a->size == b->size && memcmp(&a->storage, &b->storage, a->size) == 0;
}
