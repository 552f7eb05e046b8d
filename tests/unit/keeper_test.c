/* The keeper's rules one at a time, against a Redis that does as each test says. tests/sim has them
 * all at once. */
#include "lease/keeper.h"

#include <stdio.h>

#include "base/memory.h"
#include "unit.h"

#define START_MS INT64_C(1800000000000)

enum {
    MAX_SLOTS = 8,
    POOL = 32,
};

static const struct layout layout = {
    .time_bits = 41, .worker_bits = 5, .sequence_bits = 12, .last_slot = POOL - 1};

static struct scene {
    struct keeper keeper;
    struct holding holdings[MAX_SLOTS];
    struct allocator allocator;
    struct slot_range ranges[4 * MAX_SLOTS];
    struct keeper_input input;

    /* Redis, and the way to it. */
    int64_t redis_offset_ms, reply_delay_ms, epoch, seen_ms;
    uint64_t connection;
    const char *run_id;
    bool down, leases_lost;
    int replicas, answering, free_slots, next_slot;

    int asked[LEASE_REDIAL + 1];
    int blocks, forgiving_scripts;
    uint64_t last_owner;
} scene;

static void open_scene(bool has_sentinels, int replicas)
{
    scene = (struct scene){
        .input = {.boot_ms = 5000, .wall_ms = START_MS},
        .redis_offset_ms = START_MS - 5000,
        .epoch = 1,
        .connection = 1,
        .run_id = "abc",
        .replicas = replicas,
        .answering = replicas,
        .free_slots = POOL,
    };
    struct keeper_options options = {&layout, 1, MAX_SLOTS, has_sentinels};
    keeper_init(&scene.keeper, &options, scene.holdings);
    allocator_init(&scene.allocator, &layout, scene.ranges, COUNT_OF(scene.ranges));
}

static int64_t redis_ms()
{
    return scene.input.boot_ms + scene.redis_offset_ms;
}

static int64_t cluster_ms()
{
    return cluster_time_now(&scene.keeper.time, scene.input.boot_ms);
}

static int answer(const struct lease_request *request, int64_t *values)
{
    switch (request->action) {
    case LEASE_ACQUIRE:
        values[0] = redis_ms() + 3000;
        for (int i = 1; i <= request->wanted; i++) {
            values[i] = scene.next_slot++;
        }
        scene.leases_lost = false;
        return 1 + request->wanted;
    case LEASE_RENEW:
        for (int i = 0; i < request->holding_count; i++) {
            values[i] = scene.leases_lost ? 0 : redis_ms() + 2000;
        }
        return request->holding_count;
    case LEASE_BLOCK:
        values[0] = 1;
        return 1;
    default:
        values[0] = request->action == LEASE_WAIT ? scene.answering : scene.epoch;
        return 1;
    }
}

static void exchange(const struct lease_request *request)
{
    static const struct error timed_out = {STATUS_UNKNOWN, "timed out"};
    if (request->action == LEASE_ACQUIRE) {
        assert_int_not_equal(request->owner, scene.last_owner);
        scene.last_owner = request->owner;
    }
    scene.forgiving_scripts += request->action == LEASE_RENEW && request->forgive;
    scene.seen_ms = scene.answering < scene.replicas ? scene.seen_ms : redis_ms();
    int64_t values[1 + MAX_SLOTS];
    struct lease_reply reply = {
        .error = scene.down ? &timed_out : nullptr,
        .connection = scene.connection,
        .now_ms = redis_ms(),
        .replicas = {.count = scene.replicas, .seen_ms = scene.seen_ms},
        .free_slots = scene.free_slots,
        .values = values,
        .value_count = answer(request, values),
    };
    snprintf(reply.replicas.run_id, sizeof reply.replicas.run_id, "%s", scene.run_id);
    scene.input.boot_ms += scene.reply_delay_ms;
    scene.blocks += keeper_reply(&scene.keeper, scene.input.boot_ms, &reply);
    keeper_supply(&scene.keeper, &scene.allocator);
}

/* Each step takes a millisecond. Cluster time must never go back. */
static void run_for(int64_t duration_ms)
{
    for (int64_t end_ms = scene.input.boot_ms + duration_ms; scene.input.boot_ms < end_ms;) {
        int64_t before_ms = scene.keeper.time.known ? cluster_ms() : 0;
        scene.input.random = unit_random();
        const struct lease_request *request = keeper_next(&scene.keeper, &scene.input);
        scene.asked[request->action]++;
        if (request->action != LEASE_SLEEP && request->action != LEASE_REDIAL) {
            exchange(request);
        }
        assert_true(before_ms == 0 || cluster_ms() >= before_ms);
        scene.input.boot_ms++;
    }
}

/* The last millisecond that the allocator may stamp, or 0. */
static int64_t usable_until_ms()
{
    int64_t until_ms = 0;
    for (size_t i = 0; i < scene.allocator.range_count; i++) {
        until_ms = scene.ranges[i].until_ms > until_ms ? scene.ranges[i].until_ms : until_ms;
    }
    return until_ms;
}

static void assert_leasing()
{
    assert_in_range(usable_until_ms(), redis_ms() + 1700, redis_ms() + 2000);
    assert_int_equal(scene.keeper.problem.status, STATUS_OK);
}

static void open_ready(bool has_sentinels, int replicas)
{
    open_scene(has_sentinels, replicas);
    run_for(4000);
    assert_leasing();
}

static void assert_nothing_is_used_for(int64_t duration_ms)
{
    int64_t until_ms = usable_until_ms();
    int blocks = scene.blocks;
    scene.input.block_wanted = true;
    run_for(duration_ms);
    assert_int_equal(usable_until_ms(), until_ms);
    assert_int_equal(scene.blocks, blocks);
}

static void assert_recovers()
{
    int blocks = scene.blocks;
    run_for(1000);
    assert_leasing();
    assert_true(scene.blocks > blocks);
}

static void TEST(uses_nothing_until_redis_has_reached_the_start)
{
    open_scene(false, 0);
    assert_nothing_is_used_for(2990);
    assert_recovers();
    assert_int_equal(scene.ranges[0].from_ms, START_MS + 3000);
}

static void TEST(retries_an_acquire_at_a_steady_pace_under_new_owners)
{
    open_scene(false, 0);
    scene.down = true;
    assert_nothing_is_used_for(10000);
    assert_in_range(scene.asked[LEASE_ACQUIRE], 38, 41);
    assert_string_equal(scene.keeper.problem.message, "timed out");
}

static void TEST(keeps_the_range_of_a_lost_lease_and_acquires_another)
{
    open_ready(false, 0);
    scene.leases_lost = true;
    run_for(KEEPER_RENEWAL_MS);
    assert_int_equal(scene.keeper.lost_count, 1);
    assert_nothing_is_used_for(2700);
    assert_int_equal(allocator_take(&scene.allocator, cluster_ms(), 100).count, 100);
    assert_recovers();
}

static void TEST(the_wall_clock_does_not_move_cluster_time)
{
    const int64_t steps_ms[] = {-5, -1000, -3600000, INT64_C(31536000000)};
    open_ready(false, 0);
    for (size_t i = 0; i < COUNT_OF(steps_ms); i++) {
        scene.input.wall_ms += steps_ms[i];
        run_for(1000);
        assert_int_equal(cluster_ms(), redis_ms());
        assert_leasing();
    }
}

static void TEST(a_slow_reply_does_not_hold_cluster_time_back)
{
    open_ready(false, 0);
    scene.reply_delay_ms = 900;
    run_for(5000);
    assert_int_equal(cluster_ms(), redis_ms());
}

static void TEST(cluster_time_waits_for_a_redis_clock_that_steps_back)
{
    const int64_t steps_ms[] = {5, 1000, 9000};
    open_ready(false, 0);
    for (size_t i = 0; i < COUNT_OF(steps_ms); i++) {
        scene.redis_offset_ms -= steps_ms[i];
        run_for(2 * steps_ms[i] + 2 * KEEPER_RENEWAL_MS);
        assert_in_range(cluster_ms(), redis_ms(), redis_ms() + 1);
    }
}

static void TEST(cluster_time_follows_a_redis_clock_that_steps_ahead)
{
    open_ready(false, 0);
    scene.redis_offset_ms += 1500;
    run_for(KEEPER_RENEWAL_MS + 1);
    assert_int_equal(cluster_ms(), redis_ms());
}

static void TEST(holds_slots_for_ten_minutes_of_demand)
{
    open_ready(false, 0);
    scene.input.ids_per_second = 30000; /* 18 million, at 6.1 million a slot */
    run_for(1000);
    assert_int_equal(scene.keeper.holding_count, 3);
    scene.input.ids_per_second = 1e9;
    run_for(1000);
    assert_int_equal(scene.keeper.holding_count, MAX_SLOTS);
    scene.input.ids_per_second = 0;
    run_for(31000);
    assert_int_equal(scene.keeper.holding_count, 1);
}

static void TEST(gives_up_extra_slots_when_the_pool_runs_short)
{
    open_ready(false, 0);
    scene.input.ids_per_second = 1e9;
    run_for(1000);
    scene.input.ids_per_second = 0;
    scene.free_slots = 1;
    run_for(4000);
    assert_int_equal(scene.keeper.holding_count, 1);
    assert_leasing();
}

static void TEST(asks_the_sentinels_before_an_acquire_and_after_each_grant)
{
    open_ready(true, 1);
    scene.input.block_wanted = true;
    run_for(1000);
    int scripts = scene.asked[LEASE_ACQUIRE] + scene.asked[LEASE_RENEW] + scene.asked[LEASE_BLOCK];
    assert_in_range(scene.asked[LEASE_ASK_SENTINELS], scripts - 1, scripts);
    assert_int_equal(scene.asked[LEASE_WAIT], 0);
}

static void TEST(a_new_sentinel_epoch_ends_the_lease)
{
    open_ready(true, 1);
    scene.epoch++;
    assert_nothing_is_used_for(2900);
    assert_int_equal(scene.keeper.lost_count, 1);
    assert_recovers();
}

static void TEST(a_new_connection_ends_the_lease_only_where_info_is_blocked)
{
    open_ready(false, 0);
    scene.connection++;
    run_for(1000);
    assert_int_equal(scene.keeper.lost_count, 0);
    scene.run_id = "-";
    scene.connection++;
    assert_nothing_is_used_for(2900);
    assert_recovers();
}

static void TEST(redials_after_a_minute_without_a_replica)
{
    open_ready(false, 1);
    scene.answering = 0;
    assert_nothing_is_used_for(ROLL_PATIENCE_MS - 1);
    assert_contains(scene.keeper.problem.message, "only 0 of Redis's 1 replicas");
    assert_int_equal(scene.asked[LEASE_REDIAL] + scene.forgiving_scripts, 0);
    run_for(1000);
    assert_int_equal(scene.asked[LEASE_REDIAL], 1);
    assert_int_equal(scene.forgiving_scripts, 1);
}

static void TEST(the_minute_starts_again_when_another_replica_goes)
{
    open_ready(false, 2);
    scene.answering = 1;
    run_for(50000);
    scene.answering = 0;
    run_for(ROLL_PATIENCE_MS - 1);
    assert_int_equal(scene.asked[LEASE_REDIAL], 0);
    run_for(1000);
    assert_int_equal(scene.asked[LEASE_REDIAL], 1);
}

static void TEST(a_pause_does_not_count_toward_the_minute)
{
    open_ready(false, 1);
    scene.answering = 0;
    run_for(1000);
    scene.input.boot_ms += ROLL_PATIENCE_MS;
    run_for(ROLL_PATIENCE_MS - 1);
    assert_int_equal(scene.asked[LEASE_REDIAL], 0);
}

static void TEST(a_replica_that_is_briefly_late_costs_nothing)
{
    open_ready(false, 1);
    scene.answering = 0;
    assert_nothing_is_used_for(1000);
    scene.answering = 1;
    assert_recovers();
    assert_int_equal(scene.allocator.range_count, 1);
}

static void TEST(never_stamps_the_time_in_which_a_replica_was_away)
{
    open_ready(false, 1);
    scene.answering = 0;
    run_for(10000);
    scene.answering = 1;
    int64_t back_ms = redis_ms();
    assert_nothing_is_used_for(2900);
    assert_recovers();
    for (size_t i = 0; i < scene.allocator.range_count; i++) {
        const struct slot_range *range = &scene.ranges[i];
        assert_true(range->until_ms <= back_ms - 8000 || range->from_ms >= back_ms + 3000);
    }
}

static void TEST(with_sentinels_a_missing_replica_leaves_the_record_after_a_minute)
{
    open_ready(true, 1);
    scene.answering = 0;
    run_for(ROLL_PATIENCE_MS - 1000);
    assert_int_equal(scene.forgiving_scripts, 0);
    run_for(2000);
    assert_true(scene.forgiving_scripts > 0);
    assert_leasing();
}
