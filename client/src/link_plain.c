/* A link that speaks nng's wire format on plain sockets, for a process that cannot use nng.
 *
 * Each side greets with eight bytes. A message is a big-endian 64-bit length (over IPC, after the
 * byte 1), a 32-bit request number with its top bit set, and the payload. An exchange has a socket
 * to itself, which is kept only after a whole reply, so a late reply can never reach another. */
#include <endian.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "failure.h"
#include "link.h"
#include "thread.h"

enum {
    IDLE_SOCKETS = 16,
    INTERRUPT_CHECK_MS = 50
};

static const uint8_t request_number[4] = {0x80, 0, 0, 1};

struct plain_link {
    struct link link;
    struct address address;
    pthread_mutex_t mutex;
    int idle[IDLE_SOCKETS];
    size_t idle_count;
};

/* One exchange's socket. Functions on it return 0 or an errno value. */
struct wire {
    struct plain_link *owner;
    int socket;
    int64_t deadline_ms;
};

static int await(const struct wire *wire, short event)
{
    while (!wire->owner->link.broken) {
        int64_t left_ms = wire->deadline_ms - thread_now_ms();
        if (left_ms <= 0) {
            return ETIMEDOUT;
        }
        struct pollfd watched = {.fd = wire->socket, .events = event};
        if (poll(&watched, 1, (int)MIN(left_ms, INTERRUPT_CHECK_MS)) > 0) {
            return 0;
        }
    }
    return ECONNRESET;
}

static int send_all(const struct wire *wire, const uint8_t *bytes, size_t size, int flags)
{
    int error = 0;
    while (size > 0 && !error) {
        ssize_t sent = send(wire->socket, bytes, size, MSG_NOSIGNAL | flags);
        if (sent < 0) {
            error = errno == EAGAIN ? await(wire, POLLOUT) : errno;
        } else {
            bytes += sent;
            size -= (size_t)sent;
        }
    }
    return error;
}

static int receive_all(const struct wire *wire, uint8_t *bytes, size_t size)
{
    int error = 0;
    while (size > 0 && !error) {
        ssize_t received = recv(wire->socket, bytes, size, 0);
        if (received <= 0) {
            error = received == 0 ? ECONNRESET : errno == EAGAIN ? await(wire, POLLIN) : errno;
        } else {
            bytes += received;
            size -= (size_t)received;
        }
    }
    return error;
}

static int connect_and_greet(struct wire *wire)
{
    static const uint8_t req[8] = {0, 'S', 'P', 0, 0, 0x30}, rep[8] = {0, 'S', 'P', 0, 0, 0x31};
    const struct address *address = &wire->owner->address;
    wire->socket = socket(address->socket.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (wire->socket < 0) {
        return errno;
    }
    if (address->server->scheme == SCHEME_TCP) {
        setsockopt(wire->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        setsockopt(wire->socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    }
    if (connect(wire->socket, (const struct sockaddr *)&address->socket, address->socket_size) &&
        errno != EINPROGRESS) {
        return errno;
    }
    uint8_t greeting[sizeof rep];
    int error = send_all(wire, req, sizeof req, 0);
    error = error ? error : receive_all(wire, greeting, sizeof greeting);
    if (error == ECONNRESET) {
        return ENOTCONN;
    }
    return !error && memcmp(greeting, rep, sizeof rep) != 0 ? EPROTO : error;
}

static int take_socket(struct wire *wire)
{
    struct plain_link *self = wire->owner;
    for (;;) {
        pthread_mutex_lock(&self->mutex);
        wire->socket = self->idle_count > 0 ? self->idle[--self->idle_count] : -1;
        pthread_mutex_unlock(&self->mutex);
        if (wire->socket < 0) {
            return connect_and_greet(wire);
        }
        /* An idle socket is readable only if the daemon has closed it. */
        if (poll(&(struct pollfd){.fd = wire->socket, .events = POLLIN}, 1, 0) == 0) {
            return 0;
        }
        close(wire->socket);
    }
}

static void return_socket(const struct wire *wire, bool reusable)
{
    struct plain_link *self = wire->owner;
    pthread_mutex_lock(&self->mutex);
    bool kept = reusable && self->idle_count < IDLE_SOCKETS;
    if (kept) {
        self->idle[self->idle_count++] = wire->socket;
    }
    pthread_mutex_unlock(&self->mutex);
    if (!kept && wire->socket >= 0) {
        close(wire->socket);
    }
}

/* On success the caller frees *reply. */
static int send_and_receive(const struct wire *wire, struct trip *trip, uint8_t **reply,
                            size_t *reply_size)
{
    uint8_t header[1 + sizeof(uint64_t) + sizeof request_number] = {1};
    size_t skipped = wire->owner->address.server->scheme != SCHEME_IPC;
    uint64_t length = htobe64(sizeof request_number + trip->request_size);
    memcpy(header + 1, &length, sizeof length);
    memcpy(header + 1 + sizeof length, request_number, sizeof request_number);

    int error = send_all(wire, header + skipped, sizeof header - skipped, MSG_MORE);
    error = error ? error : send_all(wire, trip->request, trip->request_size, 0);
    trip->sent = !error;
    error = error ? error : await(wire, POLLIN);
    error = error ? error : receive_all(wire, header + skipped, sizeof header - skipped);
    if (error) {
        return error;
    }
    memcpy(&length, header + 1, sizeof length);
    length = be64toh(length);
    if (length < sizeof request_number || length > LINK_MESSAGE_BYTES ||
        memcmp(header + 1 + sizeof length, request_number, sizeof request_number) != 0) {
        return EPROTO;
    }
    *reply_size = length - sizeof request_number;
    *reply = malloc(length);
    return *reply ? receive_all(wire, *reply, *reply_size) : ENOMEM;
}

static firn_status explain(int error)
{
    switch (error) {
    case ETIMEDOUT:
        return FAIL(FIRN_DEADLINE_EXCEEDED, "no answer");
    case EPROTO:
        return FAIL(FIRN_FAILED_PRECONDITION, LINK_WRONG_PROTOCOL);
    case ENOTCONN:
        return FAIL(FIRN_UNAVAILABLE, LINK_NOT_GREETED);
    case EPIPE:
    case ECONNRESET:
        return FAIL(FIRN_UNAVAILABLE, LINK_CLOSED);
    default:
        return FAIL(FIRN_UNAVAILABLE, "%s", strerror(error));
    }
}

static firn_status exchange(struct link *link, struct trip *trip)
{
    struct wire wire = {.owner = (struct plain_link *)link, .deadline_ms = trip->deadline_ms};
    uint8_t *reply = nullptr;
    size_t reply_size = 0;
    int error = take_socket(&wire);
    error = error ? error : send_and_receive(&wire, trip, &reply, &reply_size);
    return_socket(&wire, !error);
    firn_status status = error ? explain(error) : link_take_reply(trip, reply, reply_size);
    free(reply);
    return status;
}

static firn_status open_link(struct link **link, const struct address *address,
                             const struct settings *)
{
    struct plain_link *self = calloc(1, sizeof *self);
    if (!self) {
        return FAIL_NO_MEMORY();
    }
    self->address = *address;
    pthread_mutex_init(&self->mutex, nullptr);
    *link = &self->link;
    return FIRN_OK;
}

static void interrupt(struct link *link)
{
    link->broken = true;
}

static void close_link(struct link *link, int64_t)
{
    struct plain_link *self = (struct plain_link *)link;
    while (self->idle_count > 0) {
        close(self->idle[--self->idle_count]);
    }
    pthread_mutex_destroy(&self->mutex);
    free(self);
}

const struct link_type link_plain = {open_link, exchange, interrupt, close_link};
