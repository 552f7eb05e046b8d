#include "program/daemon.h"

#include <malloc.h>
#include <signal.h>

#include <event2/event.h>

#include "api/api.h"
#include "base/clock.h"
#include "base/memory.h"
#include "counters/counters.h"
#include "issue/issuer.h"
#include "lease/directory.h"
#include "lease/leases.h"
#include "observe/log.h"
#include "program/watchdog.h"
#include "retries/retries.h"
#include "transport/transport.h"

enum {
    IDLE_CHECK_MS = 5,
    FLUSH_MS = 20, /* for the last replies to leave */
    CLOSE_SECONDS = 10,
    TRIM_INTERVAL_MS = 10000,
};

static const struct transport_type *const transports[] = {&nng_transport, &http_transport,
                                                          &grpc_transport};
static const int signals[] = {SIGTERM, SIGINT, SIGHUP, SIGCHLD};

struct daemon {
    struct features features;
    struct private_redis *private_redis;
    struct redis *plain, *durable;
    struct lease_directory directory;
    struct arena arena;
    struct api *api;
    void *servers[COUNT_OF(transports)];

    struct event *signals[COUNT_OF(signals)];
    struct event *drain_timer, *trim_timer;
    bool draining;
    struct loop_task refusal_task;
    struct error refusal; /* the lease thread's, until it has posted the task */
    struct error failure; /* why the daemon stops unasked */
};

static void report_reload(const char *what, bool ok, const struct error *error)
{
    if (!ok) {
        log_error("reload failed", LOG_TEXT("keeping", what), LOG_TEXT("cause", error->message));
    }
}

static void reload(struct daemon *daemon)
{
    struct error error;
    report_reload("tokens", auth_reload(daemon->features.auth, &error), &error);
    report_reload("signing keys", retries_reload(daemon->features.retries, &error), &error);
    for (size_t i = 0; i < COUNT_OF(transports); i++) {
        if (daemon->servers[i]) {
            report_reload("certificates", transports[i]->reload(daemon->servers[i], &error),
                          &error);
        }
    }
    log_info("reloaded");
}

static void on_drained(evutil_socket_t, short, void *context)
{
    struct daemon *daemon = context;
    api_refuse(daemon->api);
    bool idle = api_idle(daemon->api);
    struct timeval pause = clock_timeval(idle ? FLUSH_MS : IDLE_CHECK_MS);
    if (idle) {
        event_base_loopexit(loop_base(daemon->features.loop), &pause);
    } else {
        evtimer_add(daemon->drain_timer, &pause);
    }
}

/* Asked a second time, it stops waiting for callers to move. */
static void drain(struct daemon *daemon, int64_t drain_ms)
{
    if (!daemon->draining) {
        log_info("draining");
        api_drain(daemon->api);
        for (size_t i = 0; i < COUNT_OF(transports); i++) {
            if (daemon->servers[i]) {
                transports[i]->drain(daemon->servers[i]);
            }
        }
    }
    struct timeval pause = clock_timeval(daemon->draining ? 0 : drain_ms);
    evtimer_add(daemon->drain_timer, &pause);
    daemon->draining = true;
}

static void keep_private_redis(struct daemon *daemon)
{
    if (daemon->private_redis && !daemon->draining &&
        !private_redis_revive(daemon->private_redis, &daemon->failure)) {
        drain(daemon, 0);
    }
}

static void on_signal(evutil_socket_t number, short, void *context)
{
    struct daemon *daemon = context;
    if (number == SIGHUP) {
        reload(daemon);
    } else if (number == SIGCHLD) {
        keep_private_redis(daemon);
    } else {
        drain(daemon, daemon->features.settings->drain_ms);
    }
}

static void stop_at_once(void *context)
{
    struct daemon *daemon = context;
    daemon->failure = daemon->refusal;
    drain(daemon, 0);
}

static void on_refused(const struct error *why, void *context)
{
    struct daemon *daemon = context;
    daemon->refusal = *why;
    daemon->refusal_task = (struct loop_task){.run = stop_at_once, .context = daemon};
    loop_post(daemon->features.loop, &daemon->refusal_task);
}

static void on_trim(evutil_socket_t, short, void *)
{
    malloc_trim(0);
}

static void add_events(struct daemon *daemon)
{
    struct event_base *base = loop_base(daemon->features.loop);
    daemon->drain_timer = memory_required(evtimer_new(base, on_drained, daemon));
    daemon->trim_timer = memory_required(event_new(base, -1, EV_PERSIST, on_trim, nullptr));
    struct timeval interval = clock_timeval(TRIM_INTERVAL_MS);
    event_add(daemon->trim_timer, &interval);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        daemon->signals[i] = memory_required(evsignal_new(base, signals[i], on_signal, daemon));
        evsignal_add(daemon->signals[i], nullptr);
    }
}

static bool open_fallible_parts(struct daemon *daemon, struct error *error)
{
    struct features *parts = &daemon->features;
    const struct settings *settings = parts->settings;
    struct loop *loop = parts->loop;
    return (parts->auth = auth_open(&settings->auth, error)) &&
           (daemon->plain = redis_open(loop, &settings->redis, REDIS_PLAIN, error)) &&
           (daemon->durable = redis_open(loop, &settings->redis, REDIS_DURABLE, error)) &&
           (parts->retries = retries_open(settings, daemon->plain, daemon->durable, error)) &&
           (parts->leases =
                leases_open(settings, parts->kinds->rules.layout, on_refused, daemon, error));
}

static bool start(struct daemon *daemon, struct error *error)
{
    struct features *parts = &daemon->features;
    const struct settings *settings = parts->settings;
    add_events(daemon);
    if (!open_fallible_parts(daemon, error)) {
        return false;
    }
    daemon->directory = (struct lease_directory){leases_site(parts->leases), daemon->plain};
    parts->directory = &daemon->directory;
    redis_set_witness(daemon->durable, directory_witness(parts->directory));
    parts->counters = counters_open(&(struct counters_options){
        .store = {store_key(settings->namespace, &daemon->arena), daemon->plain, daemon->durable},
        .rules = parts->kinds->rules,
        .min_block = settings->min_block,
    });
    parts->issuer = issuer_create(parts->loop, parts->kinds, parts->leases, parts->counters,
                                  settings->min_block);
    daemon->api = api_create(parts);
    for (size_t i = 0; i < COUNT_OF(transports); i++) {
        if (!transports[i]->start(daemon->api, &daemon->servers[i], error)) {
            return false;
        }
    }
    leases_start(parts->leases);
    return true;
}

/* A listener that opened before another failed may have let calls in. */
static void finish_calls(struct daemon *daemon)
{
    api_refuse(daemon->api);
    while (!api_idle(daemon->api)) {
        on_drained(-1, 0, daemon);
        loop_run(daemon->features.loop);
    }
}

static void stop(struct daemon *daemon)
{
    struct features *parts = &daemon->features;
    if (daemon->api) {
        finish_calls(daemon);
    }
    /* Closing an nng socket can deadlock. */
    struct watchdog watchdog;
    watchdog_start(&watchdog, CLOSE_SECONDS);
    for (size_t i = 0; i < COUNT_OF(transports); i++) {
        if (daemon->servers[i]) {
            transports[i]->stop(daemon->servers[i]);
        }
    }
    redis_close(daemon->durable);
    redis_close(daemon->plain);
    retries_close(parts->retries);
    if (daemon->api) {
        leases_stop(parts->leases);
        api_destroy(daemon->api);
        issuer_destroy(parts->issuer);
        counters_close(parts->counters);
        leases_close(parts->leases);
    }
    if (parts->auth) {
        auth_close(parts->auth);
    }
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        event_free(daemon->signals[i]);
        signal(signals[i], signals[i] == SIGCHLD ? SIG_DFL : SIG_IGN);
    }
    event_free(daemon->drain_timer);
    event_free(daemon->trim_timer);
    loop_destroy(parts->loop);
    arena_release(&daemon->arena);
    watchdog_stop(&watchdog);
}

bool daemon_serve(const struct settings *settings, const struct kinds *kinds,
                  struct private_redis *private_redis, struct error *error)
{
    struct daemon daemon = {
        .features = {.settings = settings,
                     .kinds = kinds,
                     .loop = loop_create(),
                     .started_ms = clock_boot_ms()},
        .private_redis = private_redis,
    };
    bool started = start(&daemon, error);
    if (started) {
        log_info("started", LOG_TEXT("version", FIRN_VERSION),
                 LOG_TEXT("namespace", settings->namespace));
        loop_run(daemon.features.loop);
    }
    stop(&daemon);
    if (daemon.failure.status != STATUS_OK) {
        *error = daemon.failure;
        return false;
    }
    if (started) {
        log_info("stopped");
    }
    return started;
}
