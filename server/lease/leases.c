#include "lease/leases.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

#include <event2/event.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "lease/journal.h"
#include "lease/keeper.h"
#include "redis/redis.h"

struct leases {
    const struct settings *settings;
    struct arena arena;
    struct lease_site site;
    struct supply *supply;
    leases_refused *refused;
    void *context;

    pthread_t thread;
    bool started;
    struct loop_task stop_task;

    /* The thread's own. */
    struct loop *loop;
    struct event *timer;
    struct redis *redis;
    struct keeper keeper;
    struct journal journal;
    const struct lease_request *asked; /* nullptr unless an answer is awaited */
    STAILQ_HEAD(, block_order) orders; /* the first is the one being served */
    bool stopped;
};

static redis_done on_result;

static void send_script(struct leases *leases, const struct lease_request *request)
{
    const struct block_order *order = STAILQ_FIRST(&leases->orders);
    struct arena arena = {};
    struct redis_request script =
        lease_script_request(&leases->site, request, order ? &order->request : nullptr, &arena);
    script.deadline_ms = clock_boot_ms() + leases->settings->redis.timeout_ms;
    redis_eval(leases->redis, &script, on_result, leases);
    arena_release(&arena);
}

static const struct lease_request *ask_keeper(struct leases *leases)
{
    struct keeper_input input = {
        .ids_per_second = supply_ids_per_second(leases->supply),
        .block_wanted = !STAILQ_EMPTY(&leases->orders),
        .boot_ms = clock_boot_ms(),
        .wall_ms = clock_wall_ms(),
    };
    random_fill(&input.random, sizeof input.random);
    return keeper_next(&leases->keeper, &input);
}

static void finish_order(struct leases *leases, const struct error *error)
{
    struct block_order *order = STAILQ_FIRST(&leases->orders);
    STAILQ_REMOVE_HEAD(&leases->orders, link);
    order->done(order, error);
}

/* Does the keeper's next step, unless one is under way. */
static void step(struct leases *leases)
{
    /* While there is a problem the keeper asks for no block, so no order is in use. */
    while (leases->keeper.problem.status != STATUS_OK && !STAILQ_EMPTY(&leases->orders)) {
        finish_order(leases, &leases->keeper.problem);
    }
    if (leases->asked || leases->stopped) {
        return;
    }
    const struct lease_request *request = ask_keeper(leases);
    if (request->action == LEASE_REDIAL) {
        redis_redial(leases->redis);
        request = ask_keeper(leases);
    }
    if (request->action == LEASE_SLEEP) {
        struct timeval pause = clock_timeval(request->wake_boot_ms - clock_boot_ms());
        evtimer_add(leases->timer, &pause);
        return;
    }
    leases->asked = request;
    if (request->action == LEASE_WAIT) {
        redis_wait(leases->redis, request->connection, request->replicas, request->timeout_ms,
                   on_result, leases);
    } else if (request->action == LEASE_ASK_SENTINELS) {
        redis_ask_sentinels(leases->redis, on_result, leases);
    } else {
        send_script(leases, request);
    }
}

static void take_reply(struct leases *leases, const struct lease_reply *reply)
{
    struct block_order *order = STAILQ_FIRST(&leases->orders);
    enum lease_action action = leases->asked->action;
    if (action == LEASE_BLOCK && !reply->error) {
        order->first = reply->values[0];
        order->granted_ms = reply->now_ms;
    }
    bool block_granted = keeper_reply(&leases->keeper, clock_boot_ms(), reply);
    supply_update(leases->supply, &leases->keeper);
    if (reply->error && reply->error->status == STATUS_ALREADY_EXISTS &&
        !leases->journal.was_ready) {
        leases->stopped = true;
        leases->refused(reply->error, leases->context);
        return;
    }
    journal_keeper(&leases->journal, &leases->keeper, clock_boot_ms());
    if (block_granted) {
        journal_block(&order->request, order->first);
        finish_order(leases, nullptr);
    }
}

static void on_result(const struct redis_result *result, void *context)
{
    struct leases *leases = context;
    if (leases->stopped) {
        return;
    }
    struct arena arena = {};
    struct lease_reply reply = lease_script_reply(leases->asked, result, &arena);
    take_reply(leases, &reply);
    arena_release(&arena);
    leases->asked = nullptr;
    step(leases);
}

static void on_timer(evutil_socket_t, short, void *context)
{
    step(context);
}

static void on_order(void *context)
{
    struct block_order *order = context;
    STAILQ_INSERT_TAIL(&order->leases->orders, order, link);
    step(order->leases);
}

void leases_order_block(struct leases *leases, struct block_order *order)
{
    order->leases = leases;
    order->task = (struct loop_task){.run = on_order, .context = order};
    loop_post(leases->loop, &order->task);
}

static int slot_limit(const struct layout *layout)
{
    return MIN(layout_pool_size(layout), LEASE_MAX_SLOTS);
}

bool leases_check_settings(const struct settings *settings, const struct layout *layout,
                           struct error *error)
{
    int limit = slot_limit(layout);
    if (settings->min_slots > settings->max_slots) {
        return error_set(error, STATUS_INVALID_ARGUMENT, "min_slots is above max_slots");
    }
    return settings->min_slots <= limit ||
           error_set(error, STATUS_INVALID_ARGUMENT,
                     "min_slots is above %d, the most that a daemon can lease from this pool",
                     limit);
}

struct leases *leases_open(const struct settings *settings, const struct layout *layout,
                           leases_refused *refused, void *context, struct error *error)
{
    if (!leases_check_settings(settings, layout, error)) {
        return nullptr;
    }
    struct loop *loop = loop_create();
    struct redis *redis = redis_open(loop, &settings->redis, REDIS_LEASES, error);
    if (!redis) {
        loop_destroy(loop);
        return nullptr;
    }
    struct keeper_options options = {
        .layout = layout,
        .min_slots = (int)settings->min_slots,
        .max_slots = (int)MIN(settings->max_slots, slot_limit(layout)),
        .has_sentinels = redis_has_sentinels(redis),
    };
    struct leases *leases = memory_zeroed(sizeof *leases);
    *leases = (struct leases){
        .settings = settings,
        .supply = supply_create(layout, options.max_slots, settings->max_lag_ms),
        .refused = refused,
        .context = context,
        .loop = loop,
        .timer = memory_required(evtimer_new(loop_base(loop), on_timer, leases)),
        .redis = redis,
        .orders = STAILQ_HEAD_INITIALIZER(leases->orders),
    };
    leases->site = lease_site_of(settings->namespace, settings->instance, layout, &leases->arena);
    keeper_init(&leases->keeper, &options,
                arena_alloc(&leases->arena, (size_t)options.max_slots * sizeof(struct holding)));
    return leases;
}

static void *run(void *context)
{
    struct leases *leases = context;
    pthread_setname_np(pthread_self(), "leases");
    step(leases);
    loop_run(leases->loop);
    return nullptr;
}

void leases_start(struct leases *leases)
{
    leases->started = pthread_create(&leases->thread, nullptr, run, leases) == 0;
    assert(leases->started);
}

static void on_stop(void *context)
{
    struct leases *leases = context;
    loop_stop(leases->loop);
}

void leases_stop(struct leases *leases)
{
    if (leases->started) {
        leases->stop_task = (struct loop_task){.run = on_stop, .context = leases};
        loop_post(leases->loop, &leases->stop_task);
        pthread_join(leases->thread, nullptr);
    }
    leases->stopped = true;
}

void leases_close(struct leases *leases)
{
    assert(leases->stopped);
    redis_close(leases->redis);
    event_free(leases->timer);
    loop_destroy(leases->loop);
    supply_destroy(leases->supply);
    arena_release(&leases->arena);
    free(leases);
}

struct supply *leases_supply(const struct leases *leases)
{
    return leases->supply;
}

const struct lease_site *leases_site(const struct leases *leases)
{
    return &leases->site;
}
