#include "world.h"

#include <sys/param.h>

#include "faults.h"

enum {
    /* Cluster time that ran ahead, then the fence's patience, then a new lease. */
    RECOVERY_MS = 150000,
};

static void set_up(struct world *world, uint64_t seed, struct run_options options,
                   struct tally *tally)
{
    static const enum topology topologies[] = {TOPOLOGY_SINGLE, TOPOLOGY_SENTINEL,
                                               TOPOLOGY_REPLICAS, TOPOLOGY_REPLICAS};
    static const char *const topology_names[] = {"one server", "replicas", "Sentinel"};
    /* Small pools, so that daemons meet on a slot. */
    static const int pool_sizes[] = {1, 1, 2, 2, 3, 4, STORE_MAX_SLOTS};
    struct run *run = &world->run;
    *run = (struct run){.options = options, .tally = tally, .dice = {seed}, .now_ms = RUN_START_MS};
    run->dice.state = dice_roll(&run->dice);
    run->topology = DICE_PICK(&run->dice, topologies);
    run->info_blocked = dice_percent(&run->dice, 30);
    run->layout = (struct layout){
        .time_bits = 41,
        .worker_bits = 3,
        .sequence_bits = 3,
        .datacenter = SETTING_UNSET,
        .last_slot = DICE_PICK(&run->dice, pool_sizes) - 1,
    };
    servers_init(&world->servers, run);
    ledger_clear(&world->ledger);

    world->daemon_count =
        dice_percent(&run->dice, 60) ? 2 : dice_between(&run->dice, 3, MAX_DAEMONS);
    for (int i = 0; i < world->daemon_count; i++) {
        world->daemons[i] = (struct daemon){
            .number = i,
            .run = run,
            .servers = &world->servers,
            .ledger = &world->ledger,
            .phase_ms = run->now_ms + dice_between(&run->dice, 0, 500),
            .straggler_ms = NEVER,
            .boot_skew_ms = dice_between(&run->dice, 0, 100000),
        };
    }
    TRACE(run, "%s, %d servers, INFO %s, %d slots, %d daemons", topology_names[run->topology],
          world->servers.count, run->info_blocked ? "blocked" : "allowed",
          layout_pool_size(&run->layout), world->daemon_count);
}

/* Takes every step that is due before `end_ms`. */
static void advance(struct world *world, int64_t end_ms)
{
    struct run *run = &world->run;
    int64_t servers_ms = servers_next_ms(&world->servers);
    while (!run->failure[0]) {
        struct daemon *first = nullptr;
        int64_t next_ms = servers_ms;
        for (int i = 0; i < world->daemon_count; i++) {
            int64_t due_ms = daemon_next_ms(&world->daemons[i]);
            first = due_ms < next_ms ? &world->daemons[i] : first;
            next_ms = MIN(next_ms, due_ms);
        }
        run->now_ms = MAX(run->now_ms, MIN(next_ms, end_ms));
        if (next_ms >= end_ms) {
            return;
        }
        run->tally->steps++;
        if (first) {
            daemon_step(first);
        } else {
            servers_step(&world->servers);
            servers_ms = servers_next_ms(&world->servers);
        }
    }
}

static void storm(struct world *world)
{
    struct run *run = &world->run;
    struct fault_plan plan = faults_plan(run);
    advance(world, run->now_ms + dice_between(&run->dice, 0, 6000));
    for (int i = 0; i < plan.count && !run->failure[0]; i++) {
        /* Blocks are in demand around a fault, where two grants might fall in one tick. */
        for (int j = 0; plan.hungry && j < world->daemon_count; j++) {
            world->daemons[j].hungry_until_ms = run->now_ms + 1500;
        }
        advance(world, run->now_ms + dice_between(&run->dice, 0, 300));
        for (int burst = dice_between(&run->dice, 1, 3); burst > 0; burst--) {
            faults_strike(world, &plan);
        }
        advance(world, run->now_ms + MIN(run_duration(run), plan.longest_gap_ms));
    }
    advance(world, run->now_ms + dice_between(&run->dice, 0, 8000));
}

static bool has_recovered(const struct world *world, int64_t healed_ms)
{
    int working = 0;
    for (int i = 0; i < world->daemon_count; i++) {
        const struct process *process = &world->daemons[i].process;
        working += process->renewed_ms > healed_ms && process->granted_ms > healed_ms;
    }
    return working >= MIN(world->daemon_count, layout_pool_size(&world->run.layout));
}

static void calm(struct world *world)
{
    struct run *run = &world->run;
    int64_t healed_ms = run->now_ms;
    TRACE(run, "every fault ends");
    int64_t skew_ms = servers_heal(&world->servers);
    for (struct daemon *daemon = world->daemons; daemon < world->daemons + world->daemon_count;
         daemon++) {
        daemon->paused_until_ms = daemon->slow_until_ms = 0;
        daemon->hungry_until_ms = healed_ms + 300;
        daemon->ids_per_second = 0;
        daemon->wall_skew_ms = skew_ms;
        for (size_t i = 0; i < MAX_SERVERS; i++) {
            daemon->cut_until_ms[i] = 0;
        }
        if (daemon->phase == PHASE_STARTING) {
            daemon_crash(daemon, 0);
        }
    }
    while (!run->failure[0] && !has_recovered(world, healed_ms)) {
        advance(world, run->now_ms + 500);
        if (run->now_ms > healed_ms + RECOVERY_MS) {
            run_fail(run, "stuck: a daemon is still out of work long after the last fault");
        }
    }
}

const char *world_run(struct world *world, uint64_t seed, struct run_options options,
                      struct tally *tally)
{
    set_up(world, seed, options, tally);
    storm(world);
    if (!world->run.failure[0]) {
        calm(world);
    }
    tally->simulated_ms += world->run.now_ms - RUN_START_MS;
    return world->run.failure[0] ? world->run.failure : nullptr;
}
