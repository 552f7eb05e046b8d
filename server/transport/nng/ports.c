#include "transport/nng/ports.h"

#include <stdlib.h>

#include <nng/supplemental/util/platform.h>

#include "base/memory.h"
#include "observe/log.h"
#include "transport/nng/credentials.h"
#include "transport/nng/port.h"

enum {
    CHECK_EVERY_MS = 500,
    TLS_CHECK_EVERY = 10, /* rounds, because a handshake costs both ends several milliseconds */
    RETRY_EVERY_MS = 50,
    LEAK_CHECKS = 20,
};

struct ports {
    struct api *api;
    nng_socket socket;
    nng_thread *checker;
    atomic_uint checks_since_departure;

    nng_mtx *mutex; /* guards the next three, and listening */
    bool stopping, reloaded;
    struct credentials credentials;
    nng_cv *changed;

    size_t count;
    struct port items[];
};

/* With the mutex held. False when it is time to stop. */
static bool pause_for(struct ports *ports, nng_duration duration_ms)
{
    if (!ports->stopping) {
        nng_cv_until(ports->changed, nng_clock() + (nng_time)duration_ms);
    }
    return !ports->stopping;
}

/* nng closes a listener in the background, so the address may be in use for a moment. */
static void listen_again(struct ports *ports, struct port *port)
{
    log_warning("a listener stopped taking connections; listening again",
                LOG_TEXT("address", port->url));
    nng_mtx_lock(ports->mutex);
    port_close(port);
    struct error error;
    while (pause_for(ports, RETRY_EVERY_MS) &&
           !port_listen(port, ports->socket, ports->credentials.server, &error)) {
        log_error("cannot listen again", LOG_TEXT("address", port->url),
                  LOG_TEXT("error", error.message));
    }
    nng_mtx_unlock(ports->mutex);
}

static void check(struct ports *ports, struct port *port)
{
    unsigned arrivals = port->arrivals;
    if (port_is_wedged(port, ports->credentials.self_check)) {
        api_set_listening(ports->api, false);
        listen_again(ports, port);
        api_set_listening(ports->api, true);
    } else if (port->arrivals != arrivals && ++ports->checks_since_departure == LEAK_CHECKS) {
        log_error("nng has stopped freeing connections; the daemon will stop when they run out");
    }
}

static void keep_checking(void *context)
{
    struct ports *ports = context;
    nng_mtx_lock(ports->mutex);
    for (unsigned round = 1; pause_for(ports, ports->reloaded ? 0 : CHECK_EVERY_MS); round++) {
        /* After a reload, the check uses up the one connection that has the old certificate. */
        bool with_tls = ports->reloaded || round % TLS_CHECK_EVERY == 0;
        ports->reloaded = false;
        nng_mtx_unlock(ports->mutex);
        for (size_t i = 0; i < ports->count; i++) {
            if (with_tls || !ports->items[i].tls) {
                check(ports, &ports->items[i]);
            }
        }
        nng_mtx_lock(ports->mutex);
    }
    nng_mtx_unlock(ports->mutex);
}

struct ports *ports_create(struct api *api, nng_socket socket)
{
    size_t count = api_features(api)->settings->listen.count;
    struct ports *ports = memory_zeroed(sizeof *ports + count * sizeof ports->items[0]);
    ports->api = api;
    ports->socket = socket;
    nng_mtx_alloc(&ports->mutex);
    nng_cv_alloc(&ports->changed, memory_required(ports->mutex));
    memory_required(ports->changed);
    return ports;
}

static bool claim_all(struct ports *ports, const struct features *features, struct error *error)
{
    const struct string_list *urls = &features->settings->listen;
    while (ports->count < urls->count) {
        const char *url = urls->items[ports->count];
        struct port *port = &ports->items[ports->count++];
        if (!port_claim(port, features, url, error) ||
            (port->tls && !ports->credentials.server &&
             !credentials_load(&ports->credentials, &features->settings->tls, error))) {
            return error_wrap(error, "cannot listen on %s", url);
        }
    }
    return true;
}

bool ports_listen(struct ports *ports, struct error *error)
{
    if (!claim_all(ports, api_features(ports->api), error)) {
        return false;
    }
    for (size_t i = 0; i < ports->count; i++) {
        struct port *port = &ports->items[i];
        if (!port_listen(port, ports->socket, ports->credentials.server, error)) {
            return error_wrap(error, "cannot listen on %s", port->url);
        }
        log_info("listening", LOG_TEXT("transport", "nng"), LOG_TEXT("address", port->url));
    }
    nng_thread_create(&ports->checker, keep_checking, ports);
    memory_required(ports->checker);
    return true;
}

bool ports_reload(struct ports *ports, struct error *error)
{
    if (!ports->credentials.server) {
        return true;
    }
    nng_mtx_lock(ports->mutex);
    bool loaded =
        credentials_load(&ports->credentials, &api_features(ports->api)->settings->tls, error);
    for (size_t i = 0; loaded && i < ports->count; i++) {
        port_set_tls(&ports->items[i], ports->credentials.server);
    }
    ports->reloaded |= loaded;
    nng_cv_wake(ports->changed);
    nng_mtx_unlock(ports->mutex);
    return loaded;
}

void ports_count_arrival(struct ports *ports, nng_pipe pipe)
{
    int listener_id = nng_listener_id(nng_pipe_listener(pipe));
    for (size_t i = 0; i < ports->count; i++) {
        if (ports->items[i].listener_id == listener_id) {
            ports->items[i].arrivals++;
        }
    }
}

void ports_count_departure(struct ports *ports)
{
    ports->checks_since_departure = 0;
}

bool ports_are_leaking(const struct ports *ports)
{
    return ports->checks_since_departure >= LEAK_CHECKS;
}

void ports_stop_checking(struct ports *ports)
{
    nng_mtx_lock(ports->mutex);
    ports->stopping = true;
    nng_cv_wake(ports->changed);
    nng_mtx_unlock(ports->mutex);
    if (ports->checker) {
        nng_thread_destroy(ports->checker);
    }
}

void ports_destroy(struct ports *ports)
{
    for (size_t i = 0; i < ports->count; i++) {
        port_release(&ports->items[i]);
    }
    credentials_release(&ports->credentials);
    nng_cv_free(ports->changed);
    nng_mtx_free(ports->mutex);
    free(ports);
}
