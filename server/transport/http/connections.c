#include "transport/http/connections.h"

#include <search.h>
#include <stdint.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/http_struct.h>

#include "base/memory.h"
#include "transport/backlog.h"
#include "transport/http/pump.h"
#include "transport/http/refusal.h"

enum {
    PIECE_BYTES = 64, /* charged for each piece that evhttp parses; a header is three allocations */
    TLS_RECORD_BYTES = 16 << 10,
};

enum phase {
    PHASE_IDLE,
    PHASE_RECEIVING,
    PHASE_WAITING,
    PHASE_SENDING,
    PHASE_CUT,
};

struct connection {
    struct connections *all;
    STAILQ_ENTRY(connection) arrival;
    struct bufferevent *stream;
    struct pump *pump; /* nullptr with TLS */
    int fd;
    enum phase phase;
    int seconds; /* in this phase */
    size_t held_bytes;
    bool admitted; /* its present request has passed the check of its token */
    bool is_borrower;
    TAILQ_ENTRY(connection) loan;
};

struct connections {
    struct listener *listener;
    void *by_stream; /* a tree of <search.h>, since evhttp carries no pointer of ours */
    size_t shared_bytes;
    /* Those that hold shared bytes for a request that is not admitted, oldest first. */
    TAILQ_HEAD(, connection) borrowers;
    STAILQ_HEAD(, connection) newcomers;
    struct event *adoption, *tick;
};

static int compare_streams(const void *a, const void *b)
{
    uintptr_t first = (uintptr_t)((const struct connection *)a)->stream;
    uintptr_t second = (uintptr_t)((const struct connection *)b)->stream;
    return (first > second) - (first < second);
}

static void enter(struct connection *connection, enum phase phase)
{
    if (connection->phase != PHASE_CUT) {
        connection->phase = phase;
        connection->seconds = 0;
    }
}

static size_t shared_part(size_t held_bytes)
{
    return held_bytes > HTTP_OWN_BYTES ? held_bytes - HTTP_OWN_BYTES : 0;
}

static void hold(struct connection *connection, size_t size_bytes)
{
    struct connections *all = connection->all;
    all->shared_bytes += shared_part(size_bytes) - shared_part(connection->held_bytes);
    connection->held_bytes = size_bytes;

    bool borrows = size_bytes > HTTP_OWN_BYTES && !connection->admitted;
    if (borrows && !connection->is_borrower) {
        TAILQ_INSERT_TAIL(&all->borrowers, connection, loan);
    } else if (!borrows && connection->is_borrower) {
        TAILQ_REMOVE(&all->borrowers, connection, loan);
    }
    connection->is_borrower = borrows;
}

/* evhttp takes this for a timeout, which it survives in every state, and closes the connection. */
static void cut(struct connection *connection, const char *reason)
{
    if (reason) {
        listener_count_cut("http", reason);
        /* Or the kernel would go on holding what the client has not read. */
        struct linger reset = {.l_onoff = 1};
        setsockopt(connection->fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    }
    enter(connection, PHASE_CUT);
    hold(connection, 0);
    bufferevent_trigger_event(connection->stream, BEV_EVENT_READING | BEV_EVENT_TIMEOUT,
                              BEV_TRIG_DEFER_CALLBACKS);
}

/* evhttp shows a request's token only once its body is in. So anyone may borrow shared bytes, and
 * the oldest loan is called in when they run short: a slow upload keeps nobody else out. */
static bool make_room(struct connections *all, size_t needed_bytes)
{
    while (all->shared_bytes + needed_bytes > HTTP_SHARED_BYTES) {
        if (TAILQ_EMPTY(&all->borrowers)) {
            return false;
        }
        cut(TAILQ_FIRST(&all->borrowers), "memory");
    }
    return true;
}

/* A read watermark would be gentler, but libevent 2.1.12 spins while a full buffer is not used. */
static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *context)
{
    struct connection *connection = context;
    if (connection->phase == PHASE_IDLE) {
        enter(connection, PHASE_RECEIVING);
    }
    if (connection->phase != PHASE_RECEIVING) {
        return;
    }
    /* A body over the limit is thrown away as it comes, so it counts only up to a point. */
    size_t held = connection->held_bytes + change->n_added + PIECE_BYTES;
    hold(connection, held < HTTP_MAX_UNREAD_BYTES ? held : HTTP_MAX_UNREAD_BYTES);
    if (change->n_added > 0 && evbuffer_get_length(input) > HTTP_MAX_UNREAD_BYTES) {
        cut(connection, "too_far_ahead");
    } else if (connection->is_borrower) {
        make_room(connection->all, 0);
    }
}

static void on_output(struct evbuffer *output, const struct evbuffer_cb_info *change, void *context)
{
    struct connection *connection = context;
    if (connection->phase == PHASE_SENDING && change->n_deleted > 0) {
        connection->seconds = 0;
    } else if (connection->phase == PHASE_RECEIVING && change->orig_size == 0) {
        refusal_reword(output);
    }
}

static void age(const void *node, VISIT visit, int)
{
    if (visit != postorder && visit != leaf) {
        return;
    }
    struct connection *connection = *(struct connection *const *)node;
    int seconds = ++connection->seconds;
    if (connection->phase == PHASE_IDLE && seconds > HTTP_IDLE_SECONDS) {
        cut(connection, nullptr);
    } else if (connection->phase == PHASE_RECEIVING && seconds > HTTP_RECEIVE_SECONDS) {
        cut(connection, "slow");
    } else if (connection->phase == PHASE_SENDING && seconds > HTTP_SEND_SECONDS) {
        cut(connection, "not_reading");
    }
}

static void on_tick(evutil_socket_t, short, void *context)
{
    const struct connections *all = context;
    twalk(all->by_stream, age);
}

static void on_close(struct evhttp_connection *, void *context)
{
    struct connection *connection = context;
    evbuffer_remove_cb(bufferevent_get_input(connection->stream), on_input, connection);
    evbuffer_remove_cb(bufferevent_get_output(connection->stream), on_output, connection);
    hold(connection, 0);
    if (connection->pump) {
        pump_stop(connection->pump);
    }
    tdelete(connection, &connection->all->by_stream, compare_streams);
    listener_release(connection->all->listener);
    free(connection);
}

static bool adopt(struct connections *all, struct connection *connection)
{
    /* evhttp 2.1 tells of a new connection in no other way than as its bufferevent's argument. */
    void *link = nullptr;
    bufferevent_getcb(connection->stream, nullptr, nullptr, nullptr, &link);
    if (!link) {
        return false;
    }
    connection->fd = bufferevent_getfd(connection->stream);
    if (!listener_admit(all->listener, connection->fd)) {
        evhttp_connection_free(link);
        return false;
    }
    memory_required(tsearch(connection, &all->by_stream, compare_streams));
    evhttp_connection_set_closecb(link, on_close, connection);
    evbuffer_add_cb(bufferevent_get_input(connection->stream), on_input, connection);
    evbuffer_add_cb(bufferevent_get_output(connection->stream), on_output, connection);
    if (listener_has_tls(all->listener)) {
        bufferevent_set_max_single_write(connection->stream, LIMIT_REPLY_BYTES);
    } else {
        connection->pump = pump_start(connection->stream);
    }
    return true;
}

/* Runs in the turn of the loop that accepted them, so before any has been read from. */
static void adopt_newcomers(evutil_socket_t, short, void *context)
{
    struct connections *all = context;
    while (!STAILQ_EMPTY(&all->newcomers)) {
        struct connection *connection = STAILQ_FIRST(&all->newcomers);
        struct bufferevent *stream = connection->stream;
        STAILQ_REMOVE_HEAD(&all->newcomers, arrival);
        if (!adopt(all, connection)) {
            free(connection);
        }
        bufferevent_decref(stream);
    }
}

/* evhttp gives the stream its socket and its callbacks only after this returns. */
static struct bufferevent *on_accept(struct event_base *, void *context)
{
    struct connections *all = context;
    struct connection *connection = memory_zeroed(sizeof *connection);
    *connection = (struct connection){
        .all = all,
        .stream = listener_stream(all->listener, -1),
        .phase = PHASE_RECEIVING,
    };
    STAILQ_INSERT_TAIL(&all->newcomers, connection, arrival);
    bufferevent_incref(connection->stream);
    event_active(all->adoption, 0, 0);
    return connection->stream;
}

struct connections *connections_create(struct evhttp *http, struct event_base *base,
                                       struct listener *listener)
{
    struct connections *all = memory_zeroed(sizeof *all);
    all->listener = listener;
    STAILQ_INIT(&all->newcomers);
    TAILQ_INIT(&all->borrowers);
    all->adoption = memory_required(event_new(base, -1, 0, adopt_newcomers, all));
    all->tick = memory_required(event_new(base, -1, EV_PERSIST, on_tick, all));
    event_add(all->tick, &(struct timeval){.tv_sec = 1});

    evhttp_set_max_headers_size(http, HTTP_MAX_HEADER_BYTES);
    evhttp_set_max_body_size(http, HTTP_MAX_BODY_BYTES);
    /* A client that is still sending a large body would otherwise see a reset, not the 413. */
    evhttp_set_flags(http, EVHTTP_SERVER_LINGERING_CLOSE);
    evhttp_set_bevcb(http, on_accept, all);
    memory_required(evhttp_bind_listener(http, listener_hand_over(listener)));
    return all;
}

void connections_destroy(struct connections *connections)
{
    adopt_newcomers(-1, 0, connections);
    event_free(connections->adoption);
    event_free(connections->tick);
    free(connections);
}

/* nullptr if the client has gone. */
static struct connection *connection_of(struct connections *all, struct evhttp_request *request)
{
    struct evhttp_connection *link = evhttp_request_get_connection(request);
    if (!link) {
        return nullptr;
    }
    struct connection wanted = {.stream = evhttp_connection_get_bufferevent(link)};
    return *(struct connection **)tfind(&wanted, &all->by_stream, compare_streams);
}

struct connection *connections_begin(struct connections *connections,
                                     struct evhttp_request *request)
{
    struct connection *connection = connection_of(connections, request);
    enter(connection, PHASE_WAITING);
    return connection;
}

void connections_admit(struct connection *connection)
{
    connection->admitted = true;
    hold(connection, connection->held_bytes);
}

/* This never runs after a reset, so nothing is freed here. */
static void on_sent(struct evhttp_request *, void *context)
{
    struct connection *connection = context;
    size_t unread_bytes = evbuffer_get_length(bufferevent_get_input(connection->stream));
    connection->admitted = false;
    hold(connection, unread_bytes);
    enter(connection, unread_bytes > 0 ? PHASE_RECEIVING : PHASE_IDLE);
}

/* The value of the Connection header, or nullptr if it needs none. evhttp acts on its own copy. */
static const char *settle_keep_alive(struct evhttp_request *request, bool must_close)
{
    const char *wish = evhttp_find_header(request->input_headers, "Connection");
    bool is_old = request->major < 1 || request->minor < 1;
    bool stays = is_old ? wish && strcasecmp(wish, "keep-alive") == 0
                        : !wish || strcasecmp(wish, "close") != 0;
    if (must_close || !stays) {
        evhttp_add_header(request->output_headers, "Connection", "close");
        return "close";
    }
    return is_old ? "keep-alive" : nullptr;
}

static void refuse_if_no_room(struct connections *all, struct answer *answer)
{
    size_t needed_bytes = shared_part(evbuffer_get_length(answer->body));
    if (needed_bytes > 0 && !make_room(all, needed_bytes)) {
        struct error error;
        backlog_refuse(&error);
        answer_error(answer, &error);
    }
}

void connections_send(struct connections *connections, struct evhttp_request *request,
                      struct answer *answer, bool must_close)
{
    struct connection *connection = connection_of(connections, request);
    if (!connection) {
        evhttp_send_reply_end(request);
        return;
    }
    struct bufferevent *stream = connection->stream;
    struct evbuffer *output = bufferevent_get_output(stream);
    refuse_if_no_room(connections, answer);
    enter(connection, PHASE_SENDING);
    answer_write_head(answer, settle_keep_alive(request, must_close), output);
    if (request->type != EVHTTP_REQ_HEAD) {
        evbuffer_add_buffer(output, answer->body);
    }
    /* evhttp now only waits for the output to empty, and reads nothing more until then. */
    request->chunked = 0;
    evhttp_request_set_on_complete_cb(request, on_sent, connection);
    evhttp_send_reply_end(request);

    size_t size_bytes = evbuffer_get_length(output);
    hold(connection, connection->held_bytes + size_bytes); /* evhttp still has the request */
    if (connection->pump) {
        pump_flush(connection->pump);
        return;
    }
    /* Each piece of the buffer would be a record and a system call of its own. */
    if (size_bytes <= TLS_RECORD_BYTES) {
        evbuffer_pullup(output, -1);
    }
    bufferevent_enable(stream, EV_WRITE);
}
