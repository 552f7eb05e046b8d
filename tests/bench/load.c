/* A closed-loop load generator on epoll, for a server on 127.0.0.1.
 *
 *     bench_load PROTOCOL PORT plain|tls CONNECTIONS DEPTH SECONDS PAUSE_US OPENING REQUEST
 *
 * Each connection sends the file OPENING and, unless that is empty, waits for one reply. Then it
 * keeps DEPTH copies of the file REQUEST in flight. In each copy, every run of 16 '@' becomes a
 * number that no other copy has. Any reply that is not a success ends the program with an error. */
#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <openssl/ssl.h>

#include "protocols.h"
#include "timing.h"

enum {
    MARK_BYTES = 16,
    MOST_DEPTH = 128,
    READ_BYTES = 256 << 10,
    EVENTS = 256,
    PATIENCE_SECONDS = 20,
};

struct file {
    uint8_t *bytes;
    size_t size;
};

struct connection {
    int fd;
    SSL *tls;
    struct protocol_state state;
    struct piece piece; /* being skipped; its size is what is left */
    uint8_t head[PROTOCOL_HEAD_BYTES];
    size_t head_size;
    int64_t sent_ns[MOST_DEPTH];
    unsigned sent, answered;
};

struct load {
    const struct protocol *protocol;
    uint16_t port;
    SSL_CTX *tls;
    unsigned connection_count, depth, pause_us;
    int64_t duration_ns;
    struct file opening, request;
    size_t *marks, mark_count;
    uint64_t serial;
    uint8_t *outgoing;
    struct connection *connections;
    struct latencies latencies;
};

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory) {
        err(1, "calloc");
    }
    return memory;
}

static struct file read_file(const char *path)
{
    struct stat info;
    FILE *stream = fopen(path, "r");
    if (!stream || fstat(fileno(stream), &info) != 0) {
        err(1, "%s", path);
    }
    struct file file = {allocate((size_t)info.st_size + 1, 1), 0};
    file.size = fread(file.bytes, 1, (size_t)info.st_size, stream);
    fclose(stream);
    return file;
}

static void find_marks(struct load *load)
{
    const uint8_t *start = load->request.bytes;
    const uint8_t *end = start + load->request.size;
    load->marks = allocate(load->request.size / MARK_BYTES + 1, sizeof *load->marks);
    for (const uint8_t *at = start;
         (at = memmem(at, (size_t)(end - at), "@@@@@@@@@@@@@@@@", MARK_BYTES)); at += MARK_BYTES) {
        load->marks[load->mark_count++] = (size_t)(at - start);
    }
}

static void write_all(struct connection *connection, const uint8_t *bytes, size_t size)
{
    ssize_t written = connection->tls ? SSL_write(connection->tls, bytes, (int)size)
                                      : send(connection->fd, bytes, size, MSG_NOSIGNAL);
    if (written != (ssize_t)size) {
        err(1, "cannot send a request");
    }
}

static void send_requests(struct load *load, struct connection *connection, unsigned count,
                          int64_t now_ns)
{
    size_t size = 0;
    for (unsigned i = 0; i < count; i++) {
        uint8_t *request = memcpy(load->outgoing + size, load->request.bytes, load->request.size);
        uint8_t number[MARK_BYTES];
        load->serial++;
        for (int digit = 0; digit < MARK_BYTES; digit++) {
            number[digit] = (uint8_t)('a' + (load->serial >> 4 * digit & 15));
        }
        for (size_t mark = 0; mark < load->mark_count; mark++) {
            memcpy(request + load->marks[mark], number, MARK_BYTES);
        }
        size += load->protocol->adapt
                    ? load->protocol->adapt(&connection->state, request, load->request.size)
                    : load->request.size;
        connection->sent_ns[connection->sent++ % MOST_DEPTH] = now_ns;
    }
    write_all(connection, load->outgoing, size);
}

/* Reads once, and returns how many replies that completed. */
static unsigned receive(const struct load *load, struct connection *connection)
{
    static uint8_t buffer[PROTOCOL_HEAD_BYTES + READ_BYTES];
    uint8_t *at = memcpy(buffer, connection->head, connection->head_size);
    uint8_t *end = at + connection->head_size;
    ssize_t got = connection->tls ? SSL_read(connection->tls, end, READ_BYTES)
                                  : recv(connection->fd, end, READ_BYTES, 0);
    if (got <= 0 && connection->tls &&
        SSL_get_error(connection->tls, (int)got) == SSL_ERROR_WANT_READ) {
        return 0; /* a session ticket */
    }
    if (got <= 0) {
        errx(1, "the server closed a connection, or stopped answering");
    }
    end += got;

    unsigned replies = 0;
    struct piece *piece = &connection->piece;
    while (at < end) {
        size_t left = (size_t)(end - at);
        if (piece->size == 0) {
            *piece = load->protocol->read(&connection->state, at, left);
        }
        if (piece->size == 0) {
            break;
        }
        if (piece->failed) {
            fwrite(at, 1, left < piece->size ? left : piece->size, stderr);
            errx(1, "the reply above is a failure");
        }
        size_t taken = left < piece->size ? left : piece->size;
        at += taken;
        piece->size -= taken;
        replies += piece->size == 0 && piece->ends_reply;
    }
    connection->head_size = (size_t)(end - at);
    if (connection->head_size > sizeof connection->head) {
        errx(1, "the server does not speak %s", load->protocol->name);
    }
    memcpy(connection->head, at, connection->head_size);
    return replies;
}

/* The sockets block: epoll says when to read, and few enough requests are in flight to write. */
static void open_connection(const struct load *load, struct connection *connection)
{
    struct sockaddr_in address = {AF_INET, htons(load->port), {htonl(INADDR_LOOPBACK)}, {}};
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    int fd = connection->fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) != 0) {
        err(1, "cannot connect");
    }
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (load->tls) {
        connection->tls = SSL_new(load->tls);
        if (!SSL_set_fd(connection->tls, fd) || SSL_connect(connection->tls) != 1) {
            errx(1, "the TLS handshake failed");
        }
    }
    if (load->opening.size > 0) {
        write_all(connection, load->opening.bytes, load->opening.size);
        while (receive(load, connection) == 0) {
        }
    }
}

/* The replies that are in flight when the time is up are waited for, and count. */
static void run(struct load *load, int poller)
{
    int64_t start_ns = timing_now_ns();
    int64_t now_ns = start_ns;
    uint64_t in_flight = (uint64_t)load->connection_count * load->depth;
    for (unsigned i = 0; i < load->connection_count; i++) {
        send_requests(load, &load->connections[i], load->depth, timing_now_ns());
    }
    while (in_flight > 0) {
        struct epoll_event events[EVENTS];
        int ready = epoll_wait(poller, events, EVENTS, PATIENCE_SECONDS * 1000);
        if (ready == 0) {
            errx(1, "the server stopped answering");
        }
        for (int i = 0; i < ready; i++) {
            struct connection *connection = events[i].data.ptr;
            unsigned replies = receive(load, connection);
            now_ns = timing_now_ns();
            for (unsigned j = 0; j < replies; j++) {
                timing_add(&load->latencies,
                           now_ns - connection->sent_ns[connection->answered++ % MOST_DEPTH]);
            }
            if (replies == 0 || now_ns - start_ns >= load->duration_ns) {
                in_flight -= replies;
                continue;
            }
            if (load->pause_us > 0) {
                usleep(load->pause_us);
                now_ns = timing_now_ns();
            }
            send_requests(load, connection, replies, now_ns);
        }
    }
    timing_report(load->latencies.count, now_ns - start_ns, &load->latencies);
}

static void read_arguments(struct load *load, int argc, char **argv)
{
    load->protocol = argc == 10 ? protocol_find(argv[1]) : nullptr;
    if (!load->protocol) {
        errx(2, "usage: see the top of load.c");
    }
    load->port = (uint16_t)strtoul(argv[2], nullptr, 10);
    if (strcmp(argv[3], "tls") == 0) {
        load->tls = SSL_CTX_new(TLS_client_method());
        SSL_CTX_clear_mode(load->tls, SSL_MODE_AUTO_RETRY);
    }
    load->connection_count = (unsigned)strtoul(argv[4], nullptr, 10);
    load->depth = (unsigned)strtoul(argv[5], nullptr, 10);
    load->duration_ns = (int64_t)(strtod(argv[6], nullptr) * 1e9);
    load->pause_us = (unsigned)strtoul(argv[7], nullptr, 10);
    load->opening = read_file(argv[8]);
    load->request = read_file(argv[9]);
    if (load->connection_count < 1 || load->depth < 1 || load->depth > MOST_DEPTH) {
        errx(2, "there must be a connection, and a depth from 1 to %d", MOST_DEPTH);
    }
}

int main(int argc, char **argv)
{
    static struct load load;
    read_arguments(&load, argc, argv);
    find_marks(&load);
    if (getrandom(&load.serial, sizeof load.serial, 0) < 0) {
        err(1, "getrandom");
    }
    load.outgoing = allocate(load.depth, load.request.size + PROTOCOL_EXTRA_BYTES);
    load.connections = allocate(load.connection_count, sizeof *load.connections);

    int poller = epoll_create1(0);
    for (unsigned i = 0; i < load.connection_count; i++) {
        struct connection *connection = &load.connections[i];
        open_connection(&load, connection);
        epoll_ctl(poller, EPOLL_CTL_ADD, connection->fd,
                  &(struct epoll_event){EPOLLIN, {.ptr = connection}});
    }
    run(&load, poller);
}
