#include "unit.h"

#include <string.h>

#include "base/memory.h"
#include "ids/allocator.h"
#include "layouts.h"

enum {
    SEQUENCES = 16,
    SLOTS = 8,
};

static struct layout layout;
static struct allocator allocator;

static void start()
{
    static struct slot_range ranges[2 * SLOTS];
    struct layout_settings settings = default_layout_settings();
    settings.sequence_bits = 4;
    struct error error;
    assert_true(layout_init(&layout, &settings, TEST_NOW_MS, &error));
    allocator_init(&allocator, &layout, ranges, COUNT_OF(ranges));
}

static void grant(int slot, int64_t from_ms, int64_t until_ms)
{
    allocator_grant(&allocator,
                    (struct slot_range){slot, TEST_NOW_MS + from_ms, TEST_NOW_MS + until_ms});
}

static struct id_run take(int64_t at_ms, uint32_t count)
{
    allocator_follow_clock(&allocator, TEST_NOW_MS + at_ms, count, (uint32_t)unit_random());
    return allocator_take(&allocator, TEST_NOW_MS + at_ms, count);
}

static uint64_t take_all(int64_t at_ms)
{
    uint64_t total = 0;
    for (struct id_run run; (run = take(at_ms, 7)).count > 0;) {
        total += run.count;
    }
    return total;
}

static int64_t time_of(struct id_run run)
{
    return layout_unpack(&layout, run.first).unix_ms - TEST_NOW_MS;
}

static void TEST(issues_nothing_before_a_range_starts)
{
    start();
    assert_int_equal(take(0, 1).count, 0);
    grant(3, 100, 2000);
    assert_int_equal(take(100, 1).count, 0);
    assert_int_equal(time_of(take(101, 1)), 101);
}

static void TEST(the_reserve_stays_put_and_is_used_to_its_last_id)
{
    start();
    grant(3, 0, 2000);
    assert_false(allocator_on_reserve(&allocator, TEST_NOW_MS + 500));
    assert_true(allocator_on_reserve(&allocator, TEST_NOW_MS + 501));
    assert_int_equal(time_of(take(60000, 1)), 500);
    struct allocator_stock stock = allocator_stock(&allocator, TEST_NOW_MS + 90000);
    assert_in_range(stock.reserve, 1500 * SEQUENCES, 1501 * SEQUENCES);
    assert_in_range(stock.lag_ms, 89499, 89500);
    assert_int_equal(take_all(90000), stock.reserve);
    assert_int_equal(allocator_stock(&allocator, TEST_NOW_MS + 90000).reserve, 0);
}

static void TEST(catches_up_with_the_clock_when_a_new_lease_comes)
{
    start();
    grant(3, 0, 2000);
    take(60000, 1);
    grant(1, 63000, 65100);
    assert_in_range(time_of(take(63100, 1)), 63099, 63100);
}

static void TEST(a_run_goes_on_across_neighbouring_slots)
{
    start();
    grant(2, 0, 2000);
    grant(3, 0, 2000);
    grant(5, 0, 2000);
    take_all(10);
    assert_int_equal(allocator_take(&allocator, TEST_NOW_MS + 11, 1000).count, 2 * SEQUENCES);
    assert_int_equal(allocator_take(&allocator, TEST_NOW_MS + 11, 1000).count, SEQUENCES);
    assert_int_equal(allocator_take(&allocator, TEST_NOW_MS + 11, 1000).count, 0);
}

static void TEST(stops_at_the_end_of_the_time_field)
{
    start();
    int64_t end_ms = layout_end_ms(&layout) - TEST_NOW_MS;
    grant(0, end_ms - 3, end_ms + 1000);
    assert_int_equal(take_all(end_ms + 100), 3 * SEQUENCES);
}

static void TEST(ids_increase_lie_in_granted_ranges_and_never_pass_the_clock)
{
    enum {
        SPAN_MS = 40000
    };
    for (int round = 0; round < 20; round++) {
        static bool granted[SLOTS][SPAN_MS + 5000];
        int64_t from_ms[SLOTS] = {};
        int64_t last = -1, issued = 0;
        memset(granted, 0, sizeof granted);
        start();
        for (int64_t now_ms = 0; now_ms < SPAN_MS;
             now_ms += unit_between(0, 1) * unit_between(0, 200)) {
            int slot = (int)unit_between(0, SLOTS - 1);
            if (unit_between(0, 30) == 0) {
                from_ms[slot] = now_ms + unit_between(0, 1000);
            }
            if (unit_between(0, 3) == 0 && now_ms % 10000 < 7000) {
                grant(slot, from_ms[slot], now_ms + 2000);
                for (int64_t ms = from_ms[slot] + 1; ms <= now_ms + 2000; ms++) {
                    granted[slot][ms] = true;
                }
            }
            uint32_t count = (uint32_t)unit_between(1, 300);
            struct id_run run = take(now_ms, count);
            assert_in_range(run.count, 0, count);
            for (int64_t id = run.first; id < run.first + run.count; last = id++, issued++) {
                struct snowflake parts = layout_unpack(&layout, id);
                assert_true(id > last);
                assert_int_equal(parts.unix_ms, TEST_NOW_MS + time_of(run));
                assert_in_range(time_of(run), 1, now_ms);
                assert_true(parts.slot < SLOTS && granted[parts.slot][time_of(run)]);
            }
        }
        assert_true(issued > 1000);
    }
}
