/* A TCP port on the I/O loop, for HTTP and gRPC: the address, TLS if the settings have it, the cap
 * on connections and their metrics. On that loop's thread, unless noted.
 *
 * A connection past `max_connections`, or one that would take a descriptor that Redis may need, is
 * closed at once. If descriptors run out all the same, accepting pauses rather than spins. */
#pragma once

#include "api/api.h"
#include "base/error.h"

struct bufferevent;
struct evconnlistener;
struct listener;

struct listener_options {
    const char *name;     /* "http" or "grpc": the setting, and the label in metrics */
    const char *address;  /* HOST:PORT or [IPV6]:PORT; no HOST, or "*", is every IPv4 address */
    const char *protocol; /* for ALPN */
    /* Gets each admitted socket, non-blocking and with Nagle's delay off. The callee closes it,
     * and then calls listener_release. */
    void (*on_accept)(int fd, void *context);
    void *context;
};

/* The options are copied, but not their strings. Close it after its last connection. */
struct listener *listener_open(const struct features *features,
                               const struct listener_options *options, struct error *error);
void listener_close(struct listener *listener);

/* Fails where listener_open would, but binds nothing, since a running daemon may hold the port. */
bool listener_check(const struct features *features, const struct listener_options *options,
                    struct error *error);

/* Reads the certificates again, if there are any. On failure the old ones stay. */
bool listener_reload(struct listener *listener, struct error *error);

bool listener_has_tls(const struct listener *listener);
bool listener_is_loopback(const struct listener *listener);

/* A bufferevent on `fd`, with TLS if that is on. Freeing it closes the socket. */
struct bufferevent *listener_stream(struct listener *listener, int fd);

/* An admitted connection has closed. */
void listener_release(struct listener *listener);

/* For evhttp, which does its own accepting: it takes over the port and frees it, `on_accept` is
 * not used, and listener_admit must be asked about each new socket. */
struct evconnlistener *listener_hand_over(struct listener *listener);
bool listener_admit(struct listener *listener, int fd);

/* Any thread, for any transport: counts a connection that is closed for breaking a limit. */
void listener_count_cut(const char *name, const char *reason);

/* Any thread, for any transport: whether the one called `name`, which has `connections` already,
 * may keep a new one on `fd`. A refusal is counted and logged. */
bool listener_has_room(const char *name, int64_t connections, int64_t max_connections, int fd);

/* The rule for every transport: `host` (a name, an address, or "" or "*" for all) must be loopback
 * unless there are tokens or auth.anonymous is set. It may look the name up, so call it only at
 * start. */
bool listener_check_exposure(const struct features *features, const char *host,
                             struct error *error);
