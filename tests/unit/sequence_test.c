#include "unit.h"

#include "counters/sequence.h"

static const struct day monday = {.date = {2027, 1, 4}}, tuesday = {.date = {2027, 1, 5}},
                        wednesday = {.date = {2027, 1, 6}};

static struct sequence *sequence;
static struct sequence_order *ordered; /* the last order, until it is answered */
static struct arena arena;
static struct numbers taken;
static struct error error;
static int64_t boot_ms;

static void note_order(struct sequence_order *order)
{
    assert_null(ordered);
    ordered = order;
}

static void start(int64_t step)
{
    ordered = nullptr;
    boot_ms = 1000;
    sequence = sequence_create(&(struct sequence_options){
        .restart = RESTART_DAILY, .step = step, .min_block = 100, .fetch = note_order});
}

static void finish()
{
    sequence_destroy(sequence);
    arena_release(&arena);
}

static int64_t deliver(int64_t first)
{
    struct sequence_order *order = ordered;
    ordered = nullptr;
    int64_t count = order->count;
    sequence_deliver(order, (struct block){first, count, boot_ms});
    return count;
}

static uint32_t take(struct day day, uint32_t count)
{
    assert_true(sequence_take(sequence, day, boot_ms, count, count, &arena, &taken, &error));
    return taken.count;
}

static void TEST(a_quiet_counter_takes_small_blocks_and_a_busy_one_ten_minutes)
{
    start(1);
    assert_int_equal(take(monday, 1), 0);
    int64_t next = 1 + deliver(1);
    assert_int_equal(next, 101);
    for (int second = 0; second < 600; second++, boot_ms += 1000) {
        assert_int_equal(take(monday, 50), 50);
        if (ordered) {
            next += deliver(next);
        }
    }
    assert_in_range(taken.reserve, 50 * 300 - 50, 50 * 610);
    finish();
}

static void TEST(a_failed_order_fails_only_those_it_leaves_short)
{
    start(1);
    sequence_prefetch(sequence, monday, boot_ms);
    deliver(1);
    assert_int_equal(take(monday, 101), 0);
    error_set(&error, STATUS_UNAVAILABLE, "Redis is down");
    sequence_fail(ordered, boot_ms, &error);
    ordered = nullptr;

    struct error cause = {};
    assert_false(sequence_take(sequence, monday, boot_ms, 101, 101, &arena, &taken, &cause));
    assert_string_equal(cause.message, "Redis is down");
    assert_int_equal(take(monday, 100), 100);
    assert_null(ordered);
    boot_ms += 250;
    assert_int_equal(take(monday, 1), 0);
    assert_int_equal(ordered->highest_seen, 100);
    finish();
}

static void TEST(each_date_has_its_own_numbers)
{
    start(1);
    sequence_prefetch(sequence, monday, boot_ms);
    deliver(501);
    sequence_prefetch(sequence, tuesday, boot_ms);
    deliver(1);
    take(monday, 1);
    assert_int_equal(taken.blocks[0].first, 501);
    take(tuesday, 1);
    assert_int_equal(taken.blocks[0].first, 1);
    assert_int_equal(take(wednesday, 1), 0);
    assert_int_equal(ordered->highest_seen, -1);
    assert_int_equal(take(monday, 1), 0);
    finish();
}

static void TEST(a_floor_removes_numbers_in_stock_and_on_order)
{
    start(10);
    sequence_prefetch(sequence, monday, boot_ms);
    sequence_raise(sequence, monday, 25);
    deliver(5);
    take(monday, 1);
    assert_int_equal(taken.blocks[0].first, 35);
    sequence_raise(sequence, monday, 995);
    assert_int_equal(take(monday, 1), 0);
    finish();
}

static void TEST(every_delivered_number_goes_out_once_and_in_order)
{
    int64_t step = unit_between(1, 9);
    int64_t next_granted = 1, next_expected = 1;
    start(step);
    for (int round = 0; round < 20000; round++, boot_ms += unit_between(0, 500)) {
        uint32_t count = (uint32_t)unit_between(1, unit_between(0, 50) ? 20 : 100000);
        uint32_t least = unit_between(0, 1) ? 1 : count;
        assert_true(sequence_take(sequence, monday, boot_ms, least, count, &arena, &taken, &error));
        assert_true(taken.count == 0 ? ordered != nullptr : taken.count >= least);
        int64_t end = next_expected + taken.count * step;
        for (size_t i = 0; i < taken.block_count; i++) {
            assert_int_equal(taken.blocks[i].first, next_expected);
            next_expected += taken.blocks[i].count * step;
        }
        assert_int_equal(next_expected, end);
        if (ordered && unit_between(0, 2) == 0) {
            next_granted += deliver(next_granted) * step;
        }
    }
    assert_true(next_expected > 100000);
    finish();
}
