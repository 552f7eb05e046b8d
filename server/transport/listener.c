#include "transport/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/listener.h>

#include "base/clock.h"
#include "base/memory.h"
#include "observe/log.h"
#include "observe/metrics.h"
#include "transport/tls.h"

enum {
    SPARE_DESCRIPTORS = 32, /* kept for Redis, and for files that are read again */
    PAUSE_MS = 100,
    BACKLOG = 4096,
};

struct listener {
    struct listener_options options;
    struct event_base *base;
    struct evconnlistener *port; /* nullptr once handed over */
    struct tls *tls;
    bool is_loopback;
    int64_t connections, max_connections;
    struct series *gauge;
};

static struct addrinfo *resolve(const char *host, const char *port, struct error *error)
{
    char bare[NI_MAXHOST];
    int size = (int)strlen(host);
    int bracket = size >= 2 && host[0] == '[' && host[size - 1] == ']';
    snprintf(bare, sizeof bare, "%.*s", size - 2 * bracket, host + bracket);
    bool every = bare[0] == '\0' || strcmp(bare, "*") == 0;

    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *addresses = nullptr;
    int code = getaddrinfo(every ? "0.0.0.0" : bare, port, &hints, &addresses);
    if (code != 0) {
        error_set(error, STATUS_INVALID_ARGUMENT, "cannot find the address of \"%s\": %s", host,
                  gai_strerror(code));
        return nullptr;
    }
    return addresses;
}

static bool is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET) {
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 ==
               IN_LOOPBACKNET;
    }
    return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

static bool may_listen(const struct features *features, const struct addrinfo *addresses,
                       struct error *error)
{
    if (features->settings->auth.anonymous || auth_has_tokens(features->auth)) {
        return true;
    }
    for (const struct addrinfo *each = addresses; each; each = each->ai_next) {
        if (!is_loopback(each->ai_addr)) {
            return error_set(error, STATUS_FAILED_PRECONDITION,
                             "other hosts can reach this address; set auth.tokens or "
                             "auth.tokens_file, or auth.anonymous = true to let anyone call");
        }
    }
    return true;
}

bool listener_check_exposure(const struct features *features, const char *host, struct error *error)
{
    struct addrinfo *addresses = resolve(host, "0", error);
    if (!addresses) {
        return false;
    }
    bool allowed = may_listen(features, addresses, error);
    freeaddrinfo(addresses);
    return allowed;
}

void listener_count_cut(const char *name, const char *reason)
{
    series_add(metrics_series(METRIC_CONNECTIONS_CUT, name, reason), 1);
}

bool listener_has_room(const char *name, int64_t connections, int64_t max_connections, int fd)
{
    /* The kernel gives out the lowest free descriptor, so refusing the highest keeps them free. */
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    const char *reason = connections >= max_connections                     ? "max_connections"
                         : (rlim_t)fd + SPARE_DESCRIPTORS >= limit.rlim_cur ? "descriptors"
                                                                            : nullptr;
    if (reason) {
        listener_count_cut(name, reason);
        log_warning("connection refused", LOG_TEXT("transport", name), LOG_TEXT("limit", reason));
    }
    return !reason;
}

bool listener_admit(struct listener *listener, int fd)
{
    if (!listener_has_room(listener->options.name, listener->connections, listener->max_connections,
                           fd)) {
        return false;
    }
    listener->connections++;
    series_add(listener->gauge, 1);
    return true;
}

void listener_release(struct listener *listener)
{
    listener->connections--;
    series_add(listener->gauge, -1);
}

static void on_socket(struct evconnlistener *, evutil_socket_t fd, struct sockaddr *, int,
                      void *context)
{
    struct listener *listener = context;
    if (listener_admit(listener, fd)) {
        listener->options.on_accept(fd, listener->options.context);
    } else {
        close(fd);
    }
}

static void resume_accepting(evutil_socket_t, short, void *port)
{
    evconnlistener_enable(port);
}

/* After a hand-over `context` is evhttp's. The port is freed only once the loop has stopped. */
static void pause_accepting(struct evconnlistener *port, void *)
{
    log_warning("cannot accept connections", LOG_TEXT("error", strerror(errno)));
    evconnlistener_disable(port);
    struct timeval pause = clock_timeval(PAUSE_MS);
    event_base_once(evconnlistener_get_base(port), -1, EV_TIMEOUT, resume_accepting, port, &pause);
}

/* More clients can reach a name's IPv4 address than its IPv6 one. */
static const struct addrinfo *preferred(const struct addrinfo *addresses)
{
    for (const struct addrinfo *each = addresses; each; each = each->ai_next) {
        if (each->ai_family == AF_INET) {
            return each;
        }
    }
    return addresses;
}

static bool bind_address(struct listener *listener, const struct addrinfo *address,
                         struct error *error)
{
    /* Not LEV_OPT_REUSEABLE_PORT, with which a second daemon would share the port unnoticed. */
    listener->port =
        evconnlistener_new_bind(listener->base, on_socket, listener,
                                LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE,
                                BACKLOG, address->ai_addr, (int)address->ai_addrlen);
    if (!listener->port) {
        return error_set(error, STATUS_UNAVAILABLE, "%s", strerror(errno));
    }
    listener->is_loopback = is_loopback(address->ai_addr);
    evconnlistener_set_error_cb(listener->port, pause_accepting);
    /* Accepted sockets inherit this. */
    int on = 1;
    setsockopt(evconnlistener_get_fd(listener->port), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return true;
}

/* The addresses of HOST:PORT, if the daemon may listen there. Free them with freeaddrinfo. */
static struct addrinfo *allowed_addresses(const struct features *features, const char *address,
                                          struct error *error)
{
    const char *colon = strrchr(address, ':');
    char *end = nullptr;
    unsigned long port = colon ? strtoul(colon + 1, &end, 10) : 0;
    if (!colon || end == colon + 1 || *end != '\0' || port > UINT16_MAX || strchr(address, '/')) {
        error_set(error, STATUS_INVALID_ARGUMENT, "expected HOST:PORT, such as 127.0.0.1:7471");
        return nullptr;
    }
    char *host = memory_format("%.*s", (int)(colon - address), address);
    struct addrinfo *addresses = resolve(host, colon + 1, error);
    free(host);
    if (addresses && !may_listen(features, addresses, error)) {
        freeaddrinfo(addresses);
        return nullptr;
    }
    return addresses;
}

static void blame(const struct listener_options *options, struct error *error)
{
    error_wrap(error, "cannot listen for %s on %s", options->name, options->address);
}

/* All of opening but the bind. On success the caller frees `addresses`, and closes `tls`. */
static bool prepare(const struct features *features, const struct listener_options *options,
                    struct addrinfo **addresses, struct tls **tls, struct error *error)
{
    const struct tls_settings *files = &features->settings->tls;
    bool has_tls = files->cert_file || files->key_file || files->client_ca_file;
    *tls = has_tls ? tls_open(files, options->protocol, error) : nullptr;
    if (has_tls && !*tls) {
        return false;
    }
    *addresses = allowed_addresses(features, options->address, error);
    if (!*addresses) {
        tls_close(*tls);
        blame(options, error);
        return false;
    }
    return true;
}

bool listener_check(const struct features *features, const struct listener_options *options,
                    struct error *error)
{
    struct addrinfo *addresses;
    struct tls *tls;
    if (!prepare(features, options, &addresses, &tls, error)) {
        return false;
    }
    freeaddrinfo(addresses);
    tls_close(tls);
    return true;
}

struct listener *listener_open(const struct features *features,
                               const struct listener_options *options, struct error *error)
{
    struct addrinfo *addresses;
    struct tls *tls;
    if (!prepare(features, options, &addresses, &tls, error)) {
        return nullptr;
    }
    struct listener *listener = memory_zeroed(sizeof *listener);
    *listener = (struct listener){
        .options = *options,
        .base = loop_base(features->loop),
        .tls = tls,
        .max_connections = features->settings->max_connections,
        .gauge = metrics_series(METRIC_CONNECTIONS, options->name),
    };
    bool bound = bind_address(listener, preferred(addresses), error);
    freeaddrinfo(addresses);
    if (!bound) {
        blame(options, error);
        listener_close(listener);
        return nullptr;
    }
    log_info("listening", LOG_TEXT("transport", options->name),
             LOG_TEXT("address", options->address), LOG_TEXT("tls", tls ? "on" : ""));
    return listener;
}

void listener_close(struct listener *listener)
{
    if (listener->port) {
        evconnlistener_free(listener->port);
    }
    tls_close(listener->tls);
    free(listener);
}

bool listener_reload(struct listener *listener, struct error *error)
{
    return !listener->tls || tls_reload(listener->tls, error);
}

bool listener_has_tls(const struct listener *listener)
{
    return listener->tls;
}

bool listener_is_loopback(const struct listener *listener)
{
    return listener->is_loopback;
}

struct bufferevent *listener_stream(struct listener *listener, int fd)
{
    if (!listener->tls) {
        return memory_required(bufferevent_socket_new(listener->base, fd, BEV_OPT_CLOSE_ON_FREE));
    }
    struct bufferevent *stream = memory_required(
        bufferevent_openssl_socket_new(listener->base, fd, tls_session(listener->tls),
                                       BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE));
    /* Both protocols mark their own ends, and many clients close without TLS's farewell. */
    bufferevent_openssl_set_allow_dirty_shutdown(stream, 1);
    return stream;
}

struct evconnlistener *listener_hand_over(struct listener *listener)
{
    struct evconnlistener *port = listener->port;
    listener->port = nullptr;
    return port;
}
