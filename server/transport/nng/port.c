#include "transport/nng/port.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <nng/supplemental/util/platform.h>

#include "base/memory.h"
#include "transport/listener.h"

enum {
    STEP_TIMEOUT_MS = 1000,
    /* Listening again drops the port's connections, so be sure that it is not merely slow. The
     * polls are counted, not timed, so that a pause of the whole process is no failure. */
    ARRIVAL_POLLS = 100,
    ARRIVAL_POLL_MS = 10,
};

/* nng finds out whether a path is in use by connecting to it, which wedges the daemon that is
 * there, and it deletes whatever does not answer, be it a socket or not. */
static bool claim_path(struct port *port, const char *path, struct error *error)
{
    struct stat existing;
    if (lstat(path, &existing) == 0 && !S_ISSOCK(existing.st_mode)) {
        return error_set(error, STATUS_FAILED_PRECONDITION, "it exists and is not a socket");
    }
    char *lock_path = memory_format("%s.lock", path);
    port->lock_fd = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    bool locked = port->lock_fd >= 0 && flock(port->lock_fd, LOCK_EX | LOCK_NB) == 0;
    if (!locked) {
        error_set(error, STATUS_UNAVAILABLE, "cannot lock %s: %s", lock_path,
                  errno == EWOULDBLOCK ? "another daemon listens there" : strerror(errno));
    }
    free(lock_path);
    port->path = memory_format("%s", path);
    port->own_url = memory_format("%s", port->url);
    return locked;
}

static bool claim_address(struct port *port, const struct features *features, const nng_url *url,
                          struct error *error)
{
    port->tls = strcmp(url->u_scheme, "tls+tcp") == 0;
    long number = strtol(url->u_port, nullptr, 10);
    if ((!port->tls && strcmp(url->u_scheme, "tcp") != 0) || number < 1 || number > UINT16_MAX) {
        return false;
    }
    const char *host = url->u_hostname;
    bool every = host[0] == '\0' || strcmp(host, "*") == 0;
    port->own_url = every ? memory_format("%s://127.0.0.1:%ld", url->u_scheme, number)
                          : memory_format("%s", port->url);
    return listener_check_exposure(features, host, error);
}

bool port_claim(struct port *port, const struct features *features, const char *url,
                struct error *error)
{
    *port = (struct port){.url = url, .lock_fd = -1};
    error_set(error, STATUS_INVALID_ARGUMENT,
              "expected tcp://HOST:PORT, tls+tcp://HOST:PORT or ipc://PATH");
    nng_url *parts;
    if (nng_url_parse(&parts, url) != 0) {
        return false;
    }
    bool claimed = strcmp(parts->u_scheme, "ipc") == 0
                       ? claim_path(port, parts->u_path, error)
                       : claim_address(port, features, parts, error);
    nng_url_free(parts);
    return claimed;
}

void port_release(struct port *port)
{
    if (port->lock_fd >= 0) {
        close(port->lock_fd);
    }
    free(port->path);
    free(port->own_url);
}

static nng_listener listener_of(const struct port *port)
{
    return (nng_listener){(uint32_t)port->listener_id};
}

void port_close(struct port *port)
{
    nng_listener_close(listener_of(port));
}

void port_set_tls(struct port *port, nng_tls_config *tls)
{
    if (port->tls) {
        nng_listener_set_ptr(listener_of(port), NNG_OPT_TLS_CONFIG, tls);
    }
}

bool port_listen(struct port *port, nng_socket socket, nng_tls_config *tls, struct error *error)
{
    nng_listener listener;
    int result = nng_listener_create(&listener, socket, port->url);
    if (result == 0) {
        port->listener_id = nng_listener_id(listener);
        /* An IPC listener has no such option, and needs none. */
        nng_listener_set_bool(listener, NNG_OPT_TCP_KEEPALIVE, true);
        port_set_tls(port, tls);
        result = nng_listener_start(listener, 0);
    }
    if (result != 0) {
        port_close(port);
        return error_set(error, STATUS_UNAVAILABLE, "%s", nng_strerror(result));
    }
    return true;
}

static bool transfer(void (*start)(nng_stream *, nng_aio *), nng_stream *stream, nng_aio *aio,
                     void *bytes, size_t size)
{
    nng_aio_set_iov(aio, 1, &(nng_iov){bytes, size});
    start(stream, aio);
    nng_aio_wait(aio);
    return nng_aio_result(aio) == 0 && nng_aio_count(aio) == size;
}

static bool is_greeted_and_lost(const struct port *port, nng_stream *stream, nng_aio *aio)
{
    unsigned arrivals = port->arrivals;
    uint8_t greeting[] = {0, 'S', 'P', 0, 0, 0x30, 0, 0};
    if (!transfer(nng_stream_send, stream, aio, greeting, sizeof greeting) ||
        !transfer(nng_stream_recv, stream, aio, greeting, sizeof greeting)) {
        return false;
    }
    /* At least one wait: nng 1.11 never frees a TLS connection that ends before it reads again. */
    int polls = 0;
    do {
        nng_msleep(ARRIVAL_POLL_MS);
    } while (++polls < ARRIVAL_POLLS && port->arrivals == arrivals);
    return port->arrivals == arrivals;
}

bool port_is_wedged(const struct port *port, nng_tls_config *client_tls)
{
    if (port->path && access(port->path, F_OK) != 0) {
        return true;
    }
    nng_stream_dialer *dialer;
    if (nng_stream_dialer_alloc(&dialer, port->own_url) != 0) {
        return false;
    }
    if (port->tls) {
        nng_stream_dialer_set_ptr(dialer, NNG_OPT_TLS_CONFIG, client_tls);
    }
    nng_aio *aio = nullptr;
    nng_aio_alloc(&aio, nullptr, nullptr);
    nng_aio_set_timeout(memory_required(aio), STEP_TIMEOUT_MS);
    nng_stream_dialer_dial(dialer, aio);
    nng_aio_wait(aio);

    bool wedged = false;
    if (nng_aio_result(aio) == 0) {
        nng_stream *stream = nng_aio_get_output(aio, 0);
        wedged = is_greeted_and_lost(port, stream, aio);
        nng_stream_free(stream);
    }
    nng_aio_free(aio);
    nng_stream_dialer_free(dialer);
    return wedged;
}
