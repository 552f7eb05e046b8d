/* A link as a REQ socket with one connection.
 *
 * Only a blocking dial says why it failed, and closing a socket can hang on nng 1.5, so a thread of
 * the link's own does both. nng's redialling is not used, since it can stop for good. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>

#include <nng/nng.h>
#include <nng/protocol/reqrep0/req.h>

#include "failure.h"
#include "link.h"
#include "link_tls.h"
#include "thread.h"

/* nng 1.5 reports every cause alike. */
#define HANDSHAKE_FAILED                                                                           \
    "the TLS handshake failed: its certificate may be untrusted (see FIRN_CA_FILE) or for "        \
    "another name (FIRN_SERVER_NAME); or it wants a client certificate (FIRN_CERT_FILE), or "      \
    "speaks no TLS"

enum {
    MOST_UNFINISHED_CLOSES = 4
};

/* Once nng 1.5 has closed a connection in mid-reply, no later close in the process may ever end. */
static atomic_int unfinished_closes;

bool link_nng_is_stuck()
{
    return unfinished_closes >= MOST_UNFINISHED_CLOSES;
}

/* A send or receive in flight. nng would leave it waiting when the connection is lost. */
struct operation {
    LIST_ENTRY(operation) others;
    nng_ctx context;
    nng_aio *aio;
};

struct nng_link {
    struct link link;
    enum scheme scheme;
    nng_socket socket;
    nng_dialer dialer;
    pthread_t thread;

    pthread_mutex_t mutex;
    pthread_cond_t changed;
    atomic_bool connected;
    bool released;
    int error; /* what broke it */
    LIST_HEAD(, operation) operations;
};

static void break_link(struct nng_link *self, int error)
{
    pthread_mutex_lock(&self->mutex);
    self->error = self->error ? self->error : error;
    self->link.broken = true;
    struct operation *operation;
    LIST_FOREACH (operation, &self->operations, others) {
        nng_aio_abort(operation->aio, error);
    }
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->mutex);
}

static void on_connection_lost(nng_pipe, nng_pipe_ev, void *self)
{
    break_link(self, NNG_ECONNRESET);
}

static void destroy(struct nng_link *self)
{
    unfinished_closes++;
    nng_close(self->socket);
    unfinished_closes--;
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->mutex);
    free(self);
}

static void *dial_and_close(void *argument)
{
    struct nng_link *self = argument;
    int error = nng_dialer_start(self->dialer, 0);
    if (error) {
        break_link(self, error);
    }
    pthread_mutex_lock(&self->mutex);
    self->connected = !error;
    pthread_cond_broadcast(&self->changed);
    while (!self->released) {
        pthread_cond_wait(&self->changed, &self->mutex);
    }
    pthread_mutex_unlock(&self->mutex);
    destroy(self);
    return nullptr;
}

static firn_status explain(const struct nng_link *self, int error)
{
    switch (error) {
    case NNG_ETIMEDOUT:
        return FAIL(FIRN_DEADLINE_EXCEEDED, "no answer");
    case NNG_EPEERAUTH:
        return FAIL(FIRN_UNAUTHENTICATED,
                    "its certificate has expired, is not from a trusted CA (see FIRN_CA_FILE), or "
                    "lacks the host as a DNS name (see FIRN_SERVER_NAME)");
    case NNG_ECRYPTO:
        return FAIL(FIRN_UNAUTHENTICATED, HANDSHAKE_FAILED);
    case NNG_ENOTSUP:
        return FAIL(FIRN_FAILED_PRECONDITION, "this system's nng was built without %s",
                    self->scheme == SCHEME_TLS ? "TLS" : "that transport");
    case NNG_EPROTO:
        return FAIL(FIRN_FAILED_PRECONDITION, LINK_WRONG_PROTOCOL);
    case NNG_ECLOSED:
    case NNG_ECONNSHUT:
    case NNG_ECONNRESET:
        if (self->connected) {
            return FAIL(FIRN_UNAVAILABLE, LINK_CLOSED);
        }
        return FAIL(FIRN_UNAVAILABLE,
                    self->scheme == SCHEME_TLS ? HANDSHAKE_FAILED : LINK_NOT_GREETED);
    default:
        return FAIL(FIRN_UNAVAILABLE, "%s", nng_strerror(error));
    }
}

static int prepare(struct nng_link *self, const char *url)
{
    int error = nng_req0_open(&self->socket);
    nng_socket socket = self->socket;
    error = error ? error : nng_socket_set_ms(socket, NNG_OPT_REQ_RESENDTIME, -1);
    error = error ? error : nng_socket_set_size(socket, NNG_OPT_RECVMAXSZ, LINK_MESSAGE_BYTES);
    error = error ? error : nng_socket_set_ms(socket, NNG_OPT_RECONNMINT, INT_MAX / 2);
    error = error ? error : nng_pipe_notify(socket, NNG_PIPE_EV_REM_POST, on_connection_lost, self);
    error = error ? error : nng_dialer_create(&self->dialer, socket, url);
    if (!error && self->scheme != SCHEME_IPC) {
        error = nng_dialer_set_bool(self->dialer, NNG_OPT_TCP_KEEPALIVE, true);
    }
    return error;
}

static firn_status open_link(struct link **link, const struct address *address,
                             const struct settings *settings)
{
    struct nng_link *self = calloc(1, sizeof *self);
    if (!self) {
        return FAIL_NO_MEMORY();
    }
    self->scheme = address->server->scheme;
    pthread_mutex_init(&self->mutex, nullptr);
    thread_cond_init(&self->changed);

    /* nng starts its threads on first use, and they must not take the program's signals. */
    sigset_t signals = thread_block_signals();
    int error = prepare(self, address->url);
    thread_restore_signals(&signals);

    firn_status status = error ? explain(self, error) : FIRN_OK;
    if (!status && self->scheme == SCHEME_TLS) {
        status = link_tls_configure(self->dialer, address->server, settings);
    }
    if (!status && !thread_start(&self->thread, dial_and_close, self)) {
        status = FAIL(FIRN_UNAVAILABLE, "cannot start a thread");
    }
    if (status) {
        destroy(self);
        return status;
    }
    *link = &self->link;
    return FIRN_OK;
}

/* Runs a send or a receive to its end, once the connection is up. */
static int perform(struct nng_link *self, void (*start)(nng_ctx, nng_aio *),
                   struct operation *operation, int64_t deadline_ms)
{
    pthread_mutex_lock(&self->mutex);
    while (!self->connected && !self->error &&
           thread_wait_until(&self->changed, &self->mutex, deadline_ms)) {
    }
    int error = self->error || self->connected ? self->error : NNG_ETIMEDOUT;
    if (!error) {
        LIST_INSERT_HEAD(&self->operations, operation, others);
        nng_aio_set_timeout(operation->aio, (nng_duration)MAX(deadline_ms - thread_now_ms(), 1));
        start(operation->context, operation->aio);
        pthread_mutex_unlock(&self->mutex);

        nng_aio_wait(operation->aio);

        pthread_mutex_lock(&self->mutex);
        LIST_REMOVE(operation, others);
        error = nng_aio_result(operation->aio);
    }
    pthread_mutex_unlock(&self->mutex);
    return error;
}

/* The receive starts only after the send has ended: nng 1.5 can crash when both are cancelled. */
static int send_and_receive(struct nng_link *self, struct operation *operation, struct trip *trip)
{
    nng_msg *message;
    int error = nng_msg_alloc(&message, trip->request_size);
    if (error) {
        return error;
    }
    memcpy(nng_msg_body(message), trip->request, trip->request_size);
    nng_aio_set_msg(operation->aio, message);
    error = perform(self, nng_ctx_send, operation, trip->deadline_ms);
    if (error) {
        nng_msg_free(message);
        return error;
    }
    trip->sent = true;
    return perform(self, nng_ctx_recv, operation, trip->deadline_ms);
}

static firn_status exchange(struct link *link, struct trip *trip)
{
    struct nng_link *self = (struct nng_link *)link;
    struct operation operation = {};
    int error = nng_ctx_open(&operation.context, self->socket);
    if (error) {
        return explain(self, error);
    }
    error = nng_aio_alloc(&operation.aio, nullptr, nullptr);
    error = error ? error : send_and_receive(self, &operation, trip);
    nng_msg *reply = error ? nullptr : nng_aio_get_msg(operation.aio);
    nng_ctx_close(operation.context);
    nng_aio_free(operation.aio);
    if (error) {
        return explain(self, error);
    }
    firn_status status = link_take_reply(trip, nng_msg_body(reply), nng_msg_len(reply));
    nng_msg_free(reply);
    return status;
}

static void interrupt(struct link *link)
{
    break_link((struct nng_link *)link, NNG_ECLOSED);
}

static void close_link(struct link *link, int64_t patience_ms)
{
    struct nng_link *self = (struct nng_link *)link;
    pthread_t thread = self->thread;
    if (!self->connected) {
        nng_dialer_close(self->dialer); /* ends a dial that is still waiting */
    }
    pthread_mutex_lock(&self->mutex);
    self->released = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->mutex);
    thread_leave(thread, patience_ms);
}

const struct link_type link_nng = {open_link, exchange, interrupt, close_link};
