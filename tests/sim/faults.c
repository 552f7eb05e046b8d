#include "faults.h"

#include <inttypes.h>
#include <string.h>

/* What a fault may use: it is all drawn beforehand. */
struct strike {
    struct run *run;
    struct servers *servers;
    struct daemon *daemon;
    struct server *server;  /* most often the current primary */
    struct server *replica; /* never that, unless it is alone */
    int64_t for_ms, until_ms;
};

static int64_t either_way(struct run *run, int64_t size)
{
    return dice_percent(&run->dice, 50) ? size : -size;
}

static void crash_daemon(const struct strike *strike)
{
    daemon_crash(strike->daemon, strike->for_ms);
}

static void pause_daemon(const struct strike *strike)
{
    strike->daemon->paused_until_ms = strike->until_ms;
}

static void delay_and_lose_messages(const struct strike *strike)
{
    strike->daemon->slow_until_ms = strike->until_ms;
}

static void partition_daemon(const struct strike *strike)
{
    strike->daemon->cut_until_ms[strike->server - strike->servers->all] = strike->until_ms;
}

static void reset_connection(const struct strike *strike)
{
    strike->daemon->process.connection.session = -1;
}

static void change_demand(const struct strike *strike)
{
    strike->daemon->ids_per_second = dice_between(&strike->run->dice, 0, 80);
}

static void step_wall_clock(const struct strike *strike)
{
    static const int64_t steps_ms[] = {0, 5, 1000, 9000, 3600000, INT64_C(100000000000)};
    strike->daemon->wall_skew_ms = either_way(strike->run, DICE_PICK(&strike->run->dice, steps_ms));
}

static void jump_boot_clock(const struct strike *strike)
{
    strike->daemon->boot_skew_ms += strike->for_ms;
}

static void step_redis_clock(const struct strike *strike)
{
    strike->server->skew_ms += either_way(strike->run, strike->for_ms % 12000);
}

static void send_redis_clock_wild(const struct strike *strike)
{
    strike->server->wild_until_ms = strike->until_ms;
}

static void flush(const struct strike *strike)
{
    if (strike->server->primary == NO_SERVER) {
        servers_replace_data(strike->servers, strike->server, (struct store){});
    }
}

static void evict_hash(const struct strike *strike)
{
    if (strike->server->primary == NO_SERVER) {
        servers_replace_data(strike->servers, strike->server,
                             (struct store){.cursor = strike->server->store.cursor});
    }
}

static void restart_intact(const struct strike *strike)
{
    servers_crash(strike->servers, strike->server, strike->for_ms);
}

static void restart_empty(const struct strike *strike)
{
    restart_intact(strike);
    strike->server->store = (struct store){};
}

static void restart_without_last_writes(const struct strike *strike)
{
    restart_intact(strike);
    strike->server->store = strike->server->unsynced;
}

/* The same tenths of a second then pass twice. */
static void restart_a_moment_back(const struct strike *strike)
{
    servers_crash(strike->servers, strike->server, strike->for_ms % 100);
    strike->server->store = strike->server->unsynced;
    strike->server->skew_ms -= dice_between(&strike->run->dice, 0, 1000);
}

static void restart_from_snapshot(const struct strike *strike)
{
    restart_intact(strike);
    strike->server->store = strike->server->snapshot;
}

/* As by DUMP and RESTORE: neither connections nor master_replid give it away. */
static void restore_in_place(const struct strike *strike)
{
    int64_t age_ms = strike->server->store.written_ms - strike->server->snapshot.written_ms;
    if (strike->server->primary == NO_SERVER &&
        (age_ms > 3000 || !run_keeps(strike->run, BOUND_RESTORE))) {
        servers_replace_data(strike->servers, strike->server, strike->server->snapshot);
    }
}

static void cut_replica(const struct strike *strike)
{
    if (strike->replica->primary != NO_SERVER) {
        servers_unlink(strike->servers, strike->replica, strike->for_ms);
    }
}

static void fail_over(const struct strike *strike)
{
    if (strike->replica->up && strike->replica->primary != NO_SERVER) {
        servers_promote(strike->servers, strike->replica);
    }
}

/* The old primary keeps some daemons, while this one looks for the new. */
static void split_brain(const struct strike *strike)
{
    fail_over(strike);
    reset_connection(strike);
}

/* The failover is called off: its new primary goes back to following the old one. */
static void fail_back(const struct strike *strike)
{
    struct server *abandoned = &strike->servers->all[strike->servers->current];
    if (strike->replica->deposed) {
        strike->replica->deposed = false;
        strike->servers->current = (int)(strike->replica - strike->servers->all);
        servers_repoint(strike->servers, abandoned);
    }
}

static void repoint(const struct strike *strike)
{
    servers_repoint(strike->servers, strike->replica);
}

static void lose_sentinels(const struct strike *strike)
{
    strike->servers->sentinels_back_ms = strike->until_ms;
}

enum {
    SINGLE = 1 << TOPOLOGY_SINGLE,
    REPLICAS = 1 << TOPOLOGY_REPLICAS,
    SENTINEL = 1 << TOPOLOGY_SENTINEL,
    ANY = SINGLE | REPLICAS | SENTINEL,
};

#define FAULT(strike, topologies, percent) {#strike, strike, topologies, percent}

static const struct fault {
    const char *name;
    void (*strike)(const struct strike *strike);
    unsigned topologies;
    int percent; /* of runs */
} faults[] = {
    FAULT(crash_daemon, ANY, 40),
    FAULT(pause_daemon, ANY, 40),
    FAULT(delay_and_lose_messages, ANY, 25),
    FAULT(partition_daemon, ANY, 25),
    FAULT(reset_connection, ANY, 25),
    FAULT(change_demand, ANY, 20),
    FAULT(step_wall_clock, ANY, 15),
    /* The boot clock is what measures the 60 s for which an old primary may keep its name. */
    FAULT(jump_boot_clock, SINGLE | SENTINEL, 15),
    FAULT(step_redis_clock, ANY, 40),
    FAULT(send_redis_clock_wild, ANY, 10),
    FAULT(flush, ANY, 20),
    FAULT(evict_hash, ANY, 10),
    FAULT(restart_intact, ANY, 20),
    FAULT(restart_empty, ANY, 20),
    FAULT(restart_without_last_writes, ANY, 25),
    FAULT(restart_a_moment_back, ANY, 20),
    FAULT(restart_from_snapshot, ANY, 20),
    FAULT(restore_in_place, ANY, 15),
    FAULT(cut_replica, REPLICAS | SENTINEL, 60),
    FAULT(fail_over, REPLICAS | SENTINEL, 50),
    FAULT(split_brain, REPLICAS | SENTINEL, 70),
    FAULT(fail_back, REPLICAS, 30),
    FAULT(repoint, REPLICAS | SENTINEL, 50),
    FAULT(lose_sentinels, SENTINEL, 25),
};

struct fault_plan faults_plan(struct run *run)
{
    /* Only the fence without Sentinel remembers anything for long. */
    bool patient = dice_percent(&run->dice, run->topology == TOPOLOGY_REPLICAS ? 40 : 5);
    struct fault_plan plan = {
        .count = dice_between(&run->dice, 2, 8),
        .longest_gap_ms = patient ? NEVER : 5000,
        .hungry = dice_percent(&run->dice, 30),
    };
    while (!plan.kinds) {
        for (size_t i = 0; i < COUNT_OF(faults); i++) {
            bool fits = faults[i].topologies & 1U << run->topology;
            plan.kinds |= fits && dice_percent(&run->dice, faults[i].percent) ? 1U << i : 0;
        }
    }
    return plan;
}

void faults_strike(struct world *world, const struct fault_plan *plan)
{
    struct run *run = &world->run;
    struct servers *servers = &world->servers;
    int kind;
    do {
        kind = dice_between(&run->dice, 0, (int)COUNT_OF(faults) - 1);
    } while (!(plan->kinds & 1U << kind));

    int other = servers->count > 1 ? dice_between(&run->dice, 1, servers->count - 1) : 0;
    int replica = (servers->current + other) % servers->count;
    int server = dice_percent(&run->dice, 60) ? servers->current : replica;
    struct strike strike = {
        .run = run,
        .servers = servers,
        .daemon = &world->daemons[dice_between(&run->dice, 0, world->daemon_count - 1)],
        .server = &servers->all[server],
        .replica = &servers->all[replica],
    };
    strike.for_ms = run_duration(run);
    strike.until_ms = run->now_ms + strike.for_ms;
    TRACE(run, "FAULT %s: daemon %d, redis %d, replica %d, %" PRId64 " ms", faults[kind].name,
          strike.daemon->number, server, replica, strike.for_ms);
    if (dice_percent(&run->dice, 30)) {
        strike.server->snapshot = strike.server->unsynced;
    }
    faults[kind].strike(&strike);
    run->tally->faults++;
}
