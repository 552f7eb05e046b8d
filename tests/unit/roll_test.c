#include "redis/roll.h"

#include "unit.h"

enum {
    STEP_MS = 500,
    MAX_GAP_MS = 3000,
};

static struct roll roll;
static int64_t now_ms;

static int set_up(void **)
{
    roll_set(&roll, 2, "abc 1,2,", now_ms);
    return 0;
}

static int tear_down(void **)
{
    roll_clear(&roll);
    return 0;
}

UNIT_AROUND_EACH(set_up, tear_down)

static void fall_short_for(int64_t duration_ms, int acknowledged)
{
    for (int64_t end_ms = now_ms + duration_ms; now_ms < end_ms; now_ms += STEP_MS) {
        assert_false(roll_count(&roll, acknowledged, now_ms, MAX_GAP_MS));
    }
}

static void assert_overdue_after_a_whole_minute(int acknowledged)
{
    fall_short_for(ROLL_PATIENCE_MS, acknowledged);
    assert_false(roll_is_overdue(&roll));
    fall_short_for(STEP_MS, acknowledged);
    assert_true(roll_is_overdue(&roll));
}

static void TEST(the_minute_starts_again_after_all_have_answered)
{
    assert_overdue_after_a_whole_minute(1);
    assert_true(roll_count(&roll, 2, now_ms, MAX_GAP_MS));
    assert_false(roll_is_overdue(&roll));
    assert_overdue_after_a_whole_minute(1);
}

static void TEST(the_minute_starts_again_when_another_replica_goes)
{
    fall_short_for(50000, 1);
    assert_overdue_after_a_whole_minute(0);
}

static void TEST(the_minute_starts_again_when_a_newcomer_replaces_another)
{
    fall_short_for(50000, 1);
    roll_set(&roll, 3, "abc 3,1,2,", now_ms);
    assert_overdue_after_a_whole_minute(1);
}

static void TEST(a_pause_does_not_count_toward_the_minute)
{
    fall_short_for(1000, 1);
    now_ms += ROLL_PATIENCE_MS;
    assert_overdue_after_a_whole_minute(1);
}

static void TEST(grows_to_the_most_that_have_answered)
{
    assert_true(roll_count(&roll, 3, now_ms, MAX_GAP_MS));
    assert_false(roll_count(&roll, 2, now_ms, MAX_GAP_MS));
}
