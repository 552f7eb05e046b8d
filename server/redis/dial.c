#include "redis/dial.h"

#include <errno.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <openssl/err.h>

#include "base/clock.h"
#include "base/memory.h"
#include "redis/greeting.h"
#include "redis/resp.h"

struct dial {
    const struct access *access;
    const struct redis_endpoint *endpoint;
    enum peer peer;
    dial_done *done;
    void *context;

    struct lookup *lookup;
    struct addresses addresses;
    size_t tried;
    struct error error;

    /* The attempt at one address. */
    struct event *timer, *connecting;
    struct bufferevent *stream;
    redisReader *reader;
    struct greeting greeting;
};

static void try_next(struct dial *dial);

static void end_attempt(struct dial *dial)
{
    event_del(dial->timer);
    if (dial->connecting) {
        int fd = event_get_fd(dial->connecting);
        event_free(dial->connecting);
        close(fd);
    }
    if (dial->stream) {
        bufferevent_free(dial->stream);
    }
    redisReaderFree(dial->reader);
    dial->connecting = nullptr;
    dial->stream = nullptr;
    dial->reader = nullptr;
}

static void finish(struct dial *dial, struct bufferevent *stream)
{
    struct dial ended = *dial;
    dial->stream = nullptr;
    dial_cancel(dial);
    ended.done(stream, stream ? &ended.addresses.items[ended.tried - 1] : nullptr,
               stream ? nullptr : &ended.error, ended.context);
}

static void on_read(struct bufferevent *stream, void *context)
{
    struct dial *dial = context;
    resp_feed(dial->reader, stream);
    while (dial->greeting.hello) {
        redisReply *reply = nullptr;
        bool good = resp_read(dial->reader, &reply, &dial->error);
        if (good && !reply) {
            return;
        }
        good = good && greeting_read(&dial->greeting, reply, &dial->error);
        freeReplyObject(reply);
        if (!good) {
            try_next(dial);
            return;
        }
    }
    finish(dial, stream);
}

void dial_explain(struct bufferevent *stream, short events, struct error *error)
{
    const char *reason =
        events & BEV_EVENT_ERROR && errno != 0 ? strerror(errno) : "it closed the connection";
    bool has_tls = bufferevent_openssl_get_ssl(stream);
    for (unsigned long code; has_tls && (code = bufferevent_get_openssl_error(stream));) {
        if (ERR_GET_LIB(code) == ERR_LIB_SSL) {
            reason = access_tls_reason(code);
        }
    }
    error_set(error, STATUS_UNAVAILABLE, "%s", reason);
}

static long verification_of(const SSL *session)
{
    bool verifies = session && SSL_get_verify_mode(session) != SSL_VERIFY_NONE;
    return verifies ? SSL_get_verify_result(session) : X509_V_OK;
}

/* A server that sends its signature algorithms is asking for a certificate. Its refusal may come as
 * a bare reset, since in TLS 1.3 the greeting is already on its way. */
static bool asked_for_certificate(SSL *session)
{
    return session && SSL_get_sigalgs(session, -1, nullptr, nullptr, nullptr, nullptr, nullptr) > 0;
}

static void explain_no_greeting(struct dial *dial, struct bufferevent *stream, short events)
{
    struct error *error = &dial->error;
    dial_explain(stream, events, error);
    SSL *session = bufferevent_openssl_get_ssl(stream);
    long verification = verification_of(session);
    if (verification == X509_V_ERR_HOSTNAME_MISMATCH ||
        verification == X509_V_ERR_IP_ADDRESS_MISMATCH) {
        bool announced = dial->peer == PEER_PRIMARY && dial->access->url.topology != REDIS_SINGLE;
        error_set(error, STATUS_UNAVAILABLE, "its certificate is not valid for this host%s",
                  announced ? "; have the server announce a name that is in it" : "");
    } else if (verification != X509_V_OK) {
        error_set(error, STATUS_UNAVAILABLE, "its certificate is not trusted (redis.ca_file): %s",
                  X509_verify_cert_error_string(verification));
    } else if (asked_for_certificate(session)) {
        error_wrap(error, "no greeting after it asked for a client certificate (redis.cert_file)");
    } else if (!session && dial->endpoint->port != 0) {
        error_wrap(error, "no greeting (a TLS port needs rediss)");
    }
}

static void on_event(struct bufferevent *stream, short events, void *context)
{
    struct dial *dial = context;
    if (events & BEV_EVENT_CONNECTED) {
        return;
    }
    explain_no_greeting(dial, stream, events);
    try_next(dial);
}

static bool greet(struct dial *dial, int fd)
{
    const struct access *access = dial->access;
    SSL *session =
        access->tls ? access_tls_session(access, dial->endpoint->host, &dial->error) : nullptr;
    if (access->tls && !session) {
        return false;
    }
    event_free(dial->connecting);
    dial->connecting = nullptr;
    dial->stream = memory_required(
        session ? bufferevent_openssl_socket_new(access->base, fd, session,
                                                 BUFFEREVENT_SSL_CONNECTING, BEV_OPT_CLOSE_ON_FREE)
                : bufferevent_socket_new(access->base, fd, BEV_OPT_CLOSE_ON_FREE));
    dial->reader = memory_required(redisReaderCreate());
    bufferevent_setcb(dial->stream, on_read, nullptr, on_event, dial);
    bufferevent_enable(dial->stream, EV_READ | EV_WRITE);
    return greeting_write(&dial->greeting, access, dial->peer, bufferevent_get_output(dial->stream),
                          &dial->error);
}

static void on_connected(evutil_socket_t fd, short, void *context)
{
    struct dial *dial = context;
    int failure = 0;
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure});
    if (failure) {
        error_set(&dial->error, STATUS_UNAVAILABLE, "%s", strerror(failure));
    }
    if (failure || !greet(dial, fd)) {
        try_next(dial);
    }
}

static void on_timeout(evutil_socket_t, short, void *context)
{
    struct dial *dial = context;
    SSL *session = dial->stream ? bufferevent_openssl_get_ssl(dial->stream) : nullptr;
    error_set(&dial->error, STATUS_UNAVAILABLE, "no answer %swithin %" PRId64 " ms",
              session && !SSL_is_init_finished(session) ? "to the TLS handshake " : "",
              dial->access->settings->timeout_ms);
    try_next(dial);
}

static bool start_attempt(struct dial *dial, const struct address *address)
{
    int fd = socket(address->storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        return error_set(&dial->error, STATUS_UNAVAILABLE, "%s", strerror(errno));
    }
    dial->connecting =
        memory_required(event_new(dial->access->base, fd, EV_WRITE, on_connected, dial));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (connect(fd, (const struct sockaddr *)&address->storage, address->size) != 0 &&
        errno != EINPROGRESS) {
        return error_set(&dial->error, STATUS_UNAVAILABLE, "%s", strerror(errno));
    }
    struct timeval timeout = clock_timeval(dial->access->settings->timeout_ms);
    event_add(dial->connecting, nullptr);
    event_add(dial->timer, &timeout);
    return true;
}

static void try_next(struct dial *dial)
{
    do {
        end_attempt(dial);
        if (dial->tried == dial->addresses.count) {
            dial->error.status = STATUS_UNAVAILABLE;
            finish(dial, nullptr);
            return;
        }
    } while (!start_attempt(dial, &dial->addresses.items[dial->tried++]));
}

static void on_addresses(const struct addresses *addresses, void *context)
{
    struct dial *dial = context;
    dial->lookup = nullptr;
    dial->addresses = *addresses;
    dial->error = addresses->error;
    try_next(dial);
}

struct dial *dial_start(const struct access *access, const struct redis_endpoint *endpoint,
                        enum peer peer, dial_done *done, void *context)
{
    struct dial *dial = memory_zeroed(sizeof *dial);
    dial->access = access;
    dial->endpoint = endpoint;
    dial->peer = peer;
    dial->done = done;
    dial->context = context;
    dial->timer = memory_required(evtimer_new(access->base, on_timeout, dial));
    dial->lookup = lookup_start(access->base, endpoint, on_addresses, dial);
    return dial;
}

void dial_cancel(struct dial *dial)
{
    if (!dial) {
        return;
    }
    lookup_cancel(dial->lookup);
    end_attempt(dial);
    event_free(dial->timer);
    free(dial);
}
