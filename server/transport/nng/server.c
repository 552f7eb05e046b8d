/* The nng transport: one REP socket, its cap on connections, and its lifetime. */
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include <nng/nng.h>
#include <nng/protocol/reqrep0/rep.h>

#include "base/memory.h"
#include "observe/log.h"
#include "observe/metrics.h"
#include "transport/listener.h"
#include "transport/nng/exchanges.h"
#include "transport/nng/ports.h"
#include "transport/transport.h"
#include "wire/limits.h"

enum {
    /* Up to here an oversized request is told so. Past it, nng closes the connection unread. */
    FRAME_BYTES = 2 * LIMIT_REQUEST_BYTES,
    PLENTY_OF_DESCRIPTORS = 64,
};

struct server {
    nng_socket socket;
    struct ports *ports;
    struct exchanges *exchanges;
    int64_t max_connections;
    _Atomic int64_t connections;
    atomic_bool giving_up;
    struct series *gauge;
};

/* nng sizes its pools by the host's cores, whatever the container's quota. */
static void cap_threads()
{
#if NNG_MAJOR_VERSION == 1 && NNG_MINOR_VERSION >= 7
    nng_init_set_parameter(NNG_INIT_MAX_TASK_THREADS, 4);
    nng_init_set_parameter(NNG_INIT_MAX_EXPIRE_THREADS, 1);
    nng_init_set_parameter(NNG_INIT_MAX_POLLER_THREADS, 1);
    nng_init_set_parameter(NNG_INIT_NUM_RESOLVER_THREADS, 1);
#endif
}

/* nng hands a request from thread to thread several times. By default each thread that wakes takes
 * the core at once, and those switches cost up to a quarter of a small call. Under SCHED_BATCH it
 * waits for a free core, or for its turn, with the same share of the CPU. nng starts its threads
 * when it is first used, and they inherit the caller's policy. */
static int open_socket(nng_socket *socket)
{
    const struct sched_param no_priority = {};
    bool is_default = sched_getscheduler(0) == SCHED_OTHER;
    if (is_default) {
        sched_setscheduler(0, SCHED_BATCH, &no_priority);
    }
    cap_threads();
    int code = nng_rep0_open(socket);
    if (is_default) {
        sched_setscheduler(0, SCHED_OTHER, &no_priority);
    }
    return code;
}

/* nng does not show a pipe's descriptor, so this is the highest there would be with no gaps, or a
 * bound on it when plenty are free. The lowest free one would not do: one gap hides a full table.
 */
static int highest_descriptor()
{
    int limit = (int)MIN(sysconf(_SC_OPEN_MAX), INT32_MAX);
    int unused = 0;
    for (int next = limit - 1; next >= 0 && unused < PLENTY_OF_DESCRIPTORS;) {
        struct pollfd probes[PLENTY_OF_DESCRIPTORS];
        nfds_t count = 0;
        while (count < COUNT_OF(probes) && next >= 0) {
            probes[count++] = (struct pollfd){.fd = next--};
        }
        poll(probes, count, 0);
        while (count > 0) {
            unused += (probes[--count].revents & POLLNVAL) != 0;
        }
    }
    return limit - 1 - unused;
}

static void on_connected(nng_pipe pipe, nng_pipe_ev, void *context)
{
    struct server *server = context;
    ports_count_arrival(server->ports, pipe);
    series_add(server->gauge, 1);
    if (listener_has_room("nng", server->connections++, server->max_connections,
                          highest_descriptor())) {
        return;
    }
    nng_pipe_close(pipe);
    /* There will never be room again, so drain, and let whoever started us start us again. */
    if (ports_are_leaking(server->ports) && !atomic_exchange(&server->giving_up, true)) {
        log_error("stopping: connections that nng has not freed leave no room for new ones");
        kill(getpid(), SIGTERM);
    }
}

/* Also for a connection that was refused above. */
static void on_disconnected(nng_pipe, nng_pipe_ev, void *context)
{
    struct server *server = context;
    ports_count_departure(server->ports);
    server->connections--;
    series_add(server->gauge, -1);
}

/* nng 1.5 can deadlock while it closes a socket. The daemon's shutdown has a deadline for that. */
static void stop(void *context)
{
    struct server *server = context;
    ports_stop_checking(server->ports);
    exchanges_finish(server->exchanges);
    nng_close(server->socket);
    exchanges_destroy(server->exchanges);
    ports_destroy(server->ports);
    free(server);
}

static bool start(struct api *api, void **result, struct error *error)
{
    const struct settings *settings = api_features(api)->settings;
    *result = nullptr;
    if (settings->listen.count == 0) {
        return true;
    }
    nng_socket socket;
    int code = open_socket(&socket);
    if (code != 0) {
        return error_set(error, STATUS_INTERNAL, "cannot start nng: %s", nng_strerror(code));
    }
    struct server *server = memory_zeroed(sizeof *server);
    server->socket = socket;
    server->max_connections = settings->max_connections;
    server->gauge = metrics_series(METRIC_CONNECTIONS, "nng");
    nng_socket_set_size(socket, NNG_OPT_RECVMAXSZ, FRAME_BYTES);
    nng_pipe_notify(socket, NNG_PIPE_EV_ADD_PRE, on_connected, server);
    nng_pipe_notify(socket, NNG_PIPE_EV_REM_POST, on_disconnected, server);
    server->exchanges = exchanges_start(api, socket);
    server->ports = ports_create(api, socket);
    if (!ports_listen(server->ports, error)) {
        stop(server);
        return false;
    }
    *result = server;
    return true;
}

static bool reload(void *context, struct error *error)
{
    struct server *server = context;
    return ports_reload(server->ports, error);
}

/* The API itself tells nng callers to go elsewhere. Closing a listener would cut calls short. */
static void drain(void *)
{
}

const struct transport_type nng_transport = {start, reload, drain, stop};
