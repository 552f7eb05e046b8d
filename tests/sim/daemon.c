#include "daemon.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    TIMEOUT_MS = 1000,
    DAY_MS = 30000, /* short, so that runs cross midnights and old dates are pruned */
};

static const struct error unreachable = {STATUS_UNAVAILABLE, "unreachable"};
static const struct error timed_out = {STATUS_UNKNOWN, "timed out"};

static const char *const action_names[] = {
    [LEASE_ACQUIRE] = "acquire",         [LEASE_RENEW] = "renew", [LEASE_BLOCK] = "block",
    [LEASE_ASK_SENTINELS] = "Sentinels", [LEASE_WAIT] = "WAIT",
};

static int64_t boot_ms(const struct daemon *daemon)
{
    return daemon->run->now_ms - RUN_START_MS + daemon->boot_skew_ms;
}

static void enter(struct daemon *daemon, enum phase phase, int64_t after_ms)
{
    daemon->phase = phase;
    daemon->phase_ms = daemon->run->now_ms + after_ms;
}

void daemon_crash(struct daemon *daemon, int64_t for_ms)
{
    if (daemon->phase == PHASE_ARRIVING) {
        daemon->straggler = daemon->exchange;
        daemon->straggler_ms = daemon->phase_ms;
    }
    enter(daemon, PHASE_STARTING, for_ms);
}

static void start(struct daemon *daemon)
{
    struct run *run = daemon->run;
    struct process *process = &daemon->process;
    *process = (struct process){.serial = ++daemon->servers->serial};
    struct keeper_options options = {
        .layout = &run->layout,
        .min_slots = 1,
        .max_slots = dice_between(&run->dice, 1, DAEMON_MAX_SLOTS),
        .has_sentinels = run->topology == TOPOLOGY_SENTINEL,
    };
    keeper_init(&process->keeper, &options, process->holdings);
    allocator_init(&process->allocator, &run->layout, process->ranges, COUNT_OF(process->ranges));
    TRACE(run, "daemon %d starts as process %d", daemon->number, process->serial);
    enter(daemon, PHASE_DECIDING, 0);
}

/* Callers. */

static void issue_ids(struct daemon *daemon)
{
    static const uint32_t counts[] = {1, 1, 3, 40};
    struct run *run = daemon->run;
    struct process *process = &daemon->process;
    int64_t time_ms = cluster_time_now(&process->keeper.time, boot_ms(daemon));
    if (time_ms < process->last_time_ms) {
        run_fail(run, "disorder: the cluster time of process %d went back", process->serial);
    }
    process->last_time_ms = time_ms;

    uint32_t left = DICE_PICK(&run->dice, counts);
    allocator_follow_clock(&process->allocator, time_ms, left, (uint32_t)dice_roll(&run->dice));
    for (struct id_run ids;
         left && (ids = allocator_take(&process->allocator, time_ms, left)).count;
         left -= ids.count) {
        if (ids.first <= process->last_id) {
            run_fail(run, "duplicate: the IDs of process %d went back", process->serial);
        }
        process->last_id = ids.first + ids.count - 1;
        if (layout_unpack(&run->layout, process->last_id).unix_ms > time_ms) {
            run_fail(run, "disorder: process %d stamped an ID ahead of time", process->serial);
        }
        for (int64_t id = ids.first; id <= process->last_id;
             id = (id | (layout_sequences(&run->layout) - 1)) + 1) {
            ledger_check_id(daemon->ledger, run, process->serial, id);
        }
        run->tally->ids += ids.count;
    }
}

static int64_t date_of(int64_t time_ms)
{
    return MIN(MAX((time_ms - RUN_START_MS) / DAY_MS, 0), STORE_DATES - 1);
}

static struct block_request wanted_block(struct daemon *daemon, const struct lease_request *request)
{
    int64_t date = date_of(request->estimate_ms);
    return (struct block_request){
        .template = "{date}{seq}{code}",
        .date = date,
        .oldest_date = date_of(MIN(request->estimate_ms, request->wall_ms)) - 2,
        .count = dice_between(&daemon->run->dice, 1, 3),
        .highest_seen = daemon->process.highest_seen[date],
    };
}

/* The network. */

static int64_t travel_ms(struct daemon *daemon)
{
    struct run *run = daemon->run;
    bool slow = run->now_ms < daemon->slow_until_ms;
    return dice_between(&run->dice, 0, slow ? TIMEOUT_MS / 2 : 3);
}

static bool is_lost(struct daemon *daemon)
{
    struct run *run = daemon->run;
    return run->now_ms < daemon->cut_until_ms[daemon->exchange.connection.server] ||
           (run->now_ms < daemon->slow_until_ms && dice_percent(&run->dice, 10));
}

static void fail(struct daemon *daemon, const struct error *error, int64_t after_ms)
{
    daemon->exchange.reply = (struct lease_reply){.error = error};
    daemon->exchange.connection.id = 0;
    enter(daemon, PHASE_RECEIVING, after_ms);
}

static void send_request(struct daemon *daemon, const struct lease_request *request)
{
    struct process *process = &daemon->process;
    struct exchange *exchange = &daemon->exchange;
    if (!process->connection.id) {
        process->connection = serving_dial(daemon->servers);
        process->hearsay.acknowledged_links = 0;
    }
    exchange->connection = process->connection;
    exchange->request = *request;
    exchange->hearsay = process->hearsay;
    for (int i = 0; i < request->holding_count; i++) {
        exchange->holdings[i] = request->holdings[i];
    }
    if (request->action == LEASE_BLOCK) {
        exchange->block = wanted_block(daemon, request);
    }
    if (!is_lost(daemon)) {
        enter(daemon, PHASE_ARRIVING, travel_ms(daemon));
        return;
    }
    if (daemon->straggler_ms == NEVER) {
        daemon->straggler = *exchange;
        daemon->straggler_ms = daemon->run->now_ms + run_duration(daemon->run);
    }
    fail(daemon, &timed_out, TIMEOUT_MS);
}

/* Redis's end. Each returns false if the connection breaks. */

static bool run_script(struct daemon *daemon, struct exchange *exchange)
{
    exchange->request.holdings = exchange->holdings;
    struct script_call call = {.pool_size = layout_pool_size(&daemon->run->layout),
                               .request = &exchange->request,
                               .block = &exchange->block};
    return serving_run_script(daemon->servers, &exchange->connection, call, &exchange->hearsay,
                              &exchange->reply, exchange->values);
}

static bool serve(struct daemon *daemon, struct exchange *exchange)
{
    struct servers *servers = daemon->servers;
    enum lease_action action = exchange->request.action;
    if (action == LEASE_ASK_SENTINELS && exchange->connection.server != servers->announced) {
        exchange->connection = serving_connect(servers, servers->announced);
    }
    if (!serving_accepts_writes(servers, &exchange->connection)) {
        return false;
    }
    exchange->reply = (struct lease_reply){.values = exchange->values, .value_count = 1};
    switch (action) {
    case LEASE_ASK_SENTINELS:
        exchange->values[0] = servers->epoch;
        return daemon->run->now_ms >= servers->sentinels_back_ms;
    case LEASE_WAIT:
        exchange->hearsay.acknowledged_links = serving_wait(servers, &exchange->connection);
        exchange->values[0] = __builtin_popcountll(exchange->hearsay.acknowledged_links);
        return exchange->request.connection == exchange->connection.id;
    default:
        return run_script(daemon, exchange);
    }
}

static void arrive(struct daemon *daemon)
{
    struct exchange *exchange = &daemon->exchange;
    const struct lease_request *request = &exchange->request;
    if (!serve(daemon, exchange)) {
        fail(daemon, &unreachable, travel_ms(daemon) + 1);
    } else if (request->action == LEASE_WAIT && daemon->phase == PHASE_ARRIVING &&
               exchange->values[0] < request->replicas) {
        enter(daemon, PHASE_WAITING, request->timeout_ms);
    } else if (is_lost(daemon)) {
        fail(daemon, &timed_out, TIMEOUT_MS);
    } else {
        exchange->reply.connection = exchange->connection.id;
        enter(daemon, PHASE_RECEIVING, travel_ms(daemon));
    }
}

/* The lease loop. */

static void decide(struct daemon *daemon)
{
    struct run *run = daemon->run;
    struct process *process = &daemon->process;
    if (process->keeper.time.known && dice_percent(&run->dice, 10)) {
        issue_ids(daemon);
    }
    struct keeper_input input = {
        .boot_ms = boot_ms(daemon),
        .wall_ms = run->now_ms + daemon->wall_skew_ms,
        .random = dice_roll(&run->dice),
        .ids_per_second = daemon->ids_per_second,
        .block_wanted = dice_percent(&run->dice, run->now_ms < daemon->hungry_until_ms ? 60 : 5),
    };
    const struct lease_request *request = keeper_next(&process->keeper, &input);
    if (request->action == LEASE_SLEEP) {
        int64_t sleep_ms = request->wake_boot_ms - input.boot_ms;
        bool hungry = run->now_ms < daemon->hungry_until_ms;
        enter(daemon, PHASE_DECIDING, MIN(sleep_ms, hungry ? 100 : KEEPER_RENEWAL_MS));
    } else if (request->action == LEASE_REDIAL) {
        TRACE(run, "daemon %d redials", daemon->number);
        process->connection.id = 0;
    } else {
        send_request(daemon, request);
    }
}

static void trace_reply(const struct daemon *daemon)
{
    const struct exchange *exchange = &daemon->exchange;
    const struct lease_reply *reply = &exchange->reply;
    const char *action = action_names[exchange->request.action];
    if (reply->error) {
        run_print(daemon->run, "daemon %d: %s on redis %d: %s", daemon->number, action,
                  exchange->connection.server, reply->error->message);
        return;
    }
    int64_t value = reply->values[0] - (reply->values[0] > INT32_MAX ? RUN_START_MS : 0);
    run_print(daemon->run,
              "daemon %d: %s on redis %d: %" PRId64 " (clock %" PRId64 ", replicas %d)",
              daemon->number, action, exchange->connection.server, value,
              reply->now_ms ? reply->now_ms - RUN_START_MS : 0, reply->replicas.count);
}

static void report_ranges(struct daemon *daemon)
{
    struct process *process = &daemon->process;
    int64_t before_ms = process->allocator.follow_limit_ms;
    keeper_supply(&process->keeper, &process->allocator);
    if (process->allocator.follow_limit_ms > before_ms) {
        process->renewed_ms = daemon->run->now_ms;
    }
    for (size_t i = 0; i < process->allocator.range_count; i++) {
        ledger_add_range(daemon->ledger, daemon->run, process->serial, process->ranges[i]);
    }
}

static void receive(struct daemon *daemon)
{
    struct process *process = &daemon->process;
    const struct exchange *exchange = &daemon->exchange;
    const struct lease_reply *reply = &exchange->reply;
    enum lease_action action = exchange->request.action;
    if (daemon->run->options.trace) {
        trace_reply(daemon);
    }
    process->connection = exchange->connection;
    if (!reply->error) {
        process->hearsay = exchange->hearsay;
    }
    struct block *block = &process->block;
    if (!reply->error && action == LEASE_BLOCK) {
        *block = (struct block){exchange->block.date, reply->values[0], exchange->block.count,
                                reply->now_ms};
    }
    if (keeper_reply(&process->keeper, boot_ms(daemon), reply)) {
        ledger_add_block(daemon->ledger, daemon->run, *block);
        process->highest_seen[block->date] = block->first + block->count - 1;
        process->granted_ms = daemon->run->now_ms;
    }
    report_ranges(daemon);
    enter(daemon, PHASE_DECIDING, 0);
    decide(daemon);
}

/* A pause stops the daemon, but not what it has already sent. */
static int64_t phase_due_ms(const struct daemon *daemon)
{
    bool at_redis = daemon->phase == PHASE_ARRIVING || daemon->phase == PHASE_WAITING;
    return at_redis ? daemon->phase_ms : MAX(daemon->phase_ms, daemon->paused_until_ms);
}

int64_t daemon_next_ms(const struct daemon *daemon)
{
    return MIN(phase_due_ms(daemon), daemon->straggler_ms);
}

void daemon_step(struct daemon *daemon)
{
    static void (*const steps[])(struct daemon *) = {
        [PHASE_STARTING] = start, [PHASE_DECIDING] = decide,   [PHASE_ARRIVING] = arrive,
        [PHASE_WAITING] = arrive, [PHASE_RECEIVING] = receive,
    };
    if (daemon->straggler_ms <= daemon->run->now_ms) {
        daemon->straggler_ms = NEVER;
        TRACE(daemon->run, "daemon %d: a late %s reaches redis %d", daemon->number,
              action_names[daemon->straggler.request.action], daemon->straggler.connection.server);
        serve(daemon, &daemon->straggler);
    } else {
        steps[daemon->phase](daemon);
    }
}
