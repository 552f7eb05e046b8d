#include "transport/grpc/connection.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>

#include "base/clock.h"
#include "base/memory.h"
#include "transport/backlog.h"
#include "transport/grpc/session.h"

enum {
    TURN_BYTES = 256 << 10,
    WRITE_BYTES = 160 << 10, /* gathered for one write, and the most left waiting for the socket */
    TICK_MS = 250,
    GREETING_TICKS = 10000 / TICK_MS,
    STALL_TICKS = BACKLOG_STALL_MS / TICK_MS,
    /* Closing while the client still writes resets the connection, which can discard our last
     * frames. So once a session has ended, the client gets a moment to close first. */
    LINGER_TICKS = 2,
};

struct connection {
    struct connections *shared;
    LIST_ENTRY(connection) link;
    struct bufferevent *socket;
    struct evbuffer *unwritten;
    bool plain, reading;
    struct channel channel;
    struct session session;
    struct event *tick;
};

static void close_connection(struct connection *connection)
{
    LIST_REMOVE(connection, link);
    session_release(&connection->session);
    event_free(connection->channel.turn);
    event_free(connection->tick);
    bufferevent_free(connection->socket);
    listener_release(connection->shared->listener);
    free(connection);
}

static void cut(struct connection *connection, const char *reason)
{
    listener_count_cut("grpc", reason);
    close_connection(connection);
}

static bool is_congested(const struct connection *connection)
{
    return evbuffer_get_length(connection->unwritten) >= WRITE_BYTES;
}

/* A bufferevent would first ask epoll whether it may write, which costs three more system calls.
 * What the socket does not take at once is left to it, errors included. */
static void write_bytes(struct connection *connection, const uint8_t *bytes, size_t size)
{
    ssize_t sent = 0;
    if (size > 0 && connection->plain && evbuffer_get_length(connection->unwritten) == 0) {
        sent = send(bufferevent_getfd(connection->socket), bytes, size, MSG_NOSIGNAL);
        sent = sent > 0 ? sent : 0;
    }
    if ((size_t)sent < size) {
        evbuffer_add(connection->unwritten, bytes + sent, size - (size_t)sent);
    }
}

static bool send_frames(struct connection *connection)
{
    uint8_t gathered[WRITE_BYTES];
    size_t size = 0;
    ssize_t frame_size = 0;
    const uint8_t *frame;
    while (!is_congested(connection) &&
           (frame_size = nghttp2_session_mem_send(connection->channel.http2, &frame)) > 0) {
        assert((size_t)frame_size <= sizeof gathered);
        if (size + (size_t)frame_size > sizeof gathered) {
            write_bytes(connection, gathered, size);
            size = 0;
        }
        memcpy(gathered + size, frame, (size_t)frame_size);
        size += (size_t)frame_size;
    }
    write_bytes(connection, gathered, size);
    return frame_size >= 0;
}

static bool has_ended(const struct connection *connection)
{
    return !nghttp2_session_want_read(connection->channel.http2) &&
           !nghttp2_session_want_write(connection->channel.http2);
}

static bool may_run(const struct connection *connection)
{
    return connection->channel.account.output_bytes < TURN_BYTES && !is_congested(connection);
}

static bool has_unread(const struct connection *connection)
{
    return connection->channel.account.output_bytes > 0 ||
           evbuffer_get_length(connection->unwritten) > 0;
}

static void schedule(struct connection *connection)
{
    /* A timer, unlike channel_wake, lets the loop look at the other sockets first. */
    if (!TAILQ_EMPTY(&connection->session.queue) && may_run(connection)) {
        evtimer_add(connection->channel.turn, &(struct timeval){});
    }
    bool watched = !TAILQ_EMPTY(&connection->session.streams) || !connection->session.greeted ||
                   has_unread(connection) || has_ended(connection);
    if (watched && !evtimer_pending(connection->tick, nullptr)) {
        struct timeval delay = clock_timeval(TICK_MS);
        evtimer_add(connection->tick, &delay);
    }
    /* Every frame that we read may need an answer, so read nothing while answers cannot leave. */
    if (connection->reading == is_congested(connection)) {
        connection->reading = !connection->reading;
        (connection->reading ? bufferevent_enable : bufferevent_disable)(connection->socket,
                                                                         EV_READ);
    }
}

/* May close the connection. */
static void take_turn(struct connection *connection)
{
    while (may_run(connection) && session_run_next(&connection->session)) {
    }
    if (send_frames(connection)) {
        schedule(connection);
    } else {
        cut(connection, "malformed");
    }
}

static void on_turn(evutil_socket_t, short, void *connection)
{
    take_turn(connection);
}

static void on_tick(evutil_socket_t, short, void *context)
{
    struct connection *connection = context;
    bool greeted = connection->session.greeted;
    bool waiting = !greeted || has_unread(connection) || has_ended(connection);
    connection->channel.idle_ticks = waiting ? connection->channel.idle_ticks + 1 : 0;

    if (has_ended(connection) && !has_unread(connection) &&
        connection->channel.idle_ticks >= LINGER_TICKS) {
        close_connection(connection);
    } else if (!greeted && connection->channel.idle_ticks >= GREETING_TICKS) {
        cut(connection, "slow");
    } else if (connection->channel.idle_ticks >= STALL_TICKS) {
        backlog_report_cut("grpc");
        close_connection(connection);
    } else {
        session_tick(&connection->session, clock_boot_ms());
        take_turn(connection);
    }
}

static void on_readable(struct bufferevent *socket, void *context)
{
    struct connection *connection = context;
    struct evbuffer *input = bufferevent_get_input(socket);
    struct evbuffer_iovec chunk;
    while (evbuffer_get_length(input) > 0) {
        evbuffer_peek(input, -1, nullptr, &chunk, 1);
        if (nghttp2_session_mem_recv(connection->channel.http2, chunk.iov_base, chunk.iov_len) <
            0) {
            cut(connection, "malformed");
            return;
        }
        evbuffer_drain(input, chunk.iov_len);
    }
    take_turn(connection);
}

/* All that was left to the bufferevent has gone. */
static void on_written(struct bufferevent *, void *context)
{
    struct connection *connection = context;
    if (!connection->reading) {
        evtimer_add(connection->channel.turn, &(struct timeval){});
    }
}

static void on_event(struct bufferevent *, short events, void *connection)
{
    if (events & (BEV_EVENT_EOF | BEV_EVENT_ERROR)) {
        close_connection(connection);
    }
}

void connection_open(struct connections *connections, int fd)
{
    struct connection *connection = memory_zeroed(sizeof *connection);
    struct bufferevent *socket = listener_stream(connections->listener, fd);
    struct event_base *base = bufferevent_get_base(socket);
    connection->shared = connections;
    connection->socket = socket;
    connection->unwritten = bufferevent_get_output(socket);
    connection->plain = !bufferevent_openssl_get_ssl(socket);
    connection->channel = (struct channel){
        .api = connections->api,
        .account = account_open(&connections->totals),
        .turn = memory_required(evtimer_new(base, on_turn, connection)),
    };
    connection->tick = memory_required(evtimer_new(base, on_tick, connection));
    LIST_INSERT_HEAD(&connections->all, connection, link);
    session_init(&connection->session, &connection->channel);

    bufferevent_set_max_single_write(socket, 2 * WRITE_BYTES);
    bufferevent_setcb(socket, on_readable, on_written, on_event, connection);
    take_turn(connection);
}

void connections_drain(struct connections *connections)
{
    struct connection *connection;
    LIST_FOREACH (connection, &connections->all, link) {
        session_drain(&connection->session);
        channel_wake(&connection->channel);
    }
}

void connections_close(struct connections *connections)
{
    for (struct connection *each = LIST_FIRST(&connections->all), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        /* The last stream's number tells the client which calls it may safely send again. */
        send_frames(each);
        nghttp2_session_terminate_session(each->channel.http2, NGHTTP2_NO_ERROR);
        send_frames(each);
        close_connection(each);
    }
}
