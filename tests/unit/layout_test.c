#include "unit.h"

#include "ids/layout.h"
#include "layouts.h"

static struct layout layout;
static struct error error;

static void accept(struct layout_settings settings)
{
    assert_true(layout_init(&layout, &settings, TEST_NOW_MS, &error));
}

static void refuse(struct layout_settings settings, const char *cause)
{
    assert_false(layout_init(&layout, &settings, TEST_NOW_MS, &error));
    assert_contains(error.message, cause);
}

static void TEST(the_default_is_the_classic_snowflake)
{
    accept(default_layout_settings());
    struct snowflake parts = {1288834974657 + 5, 3 << 5 | 7, 9};
    assert_int_equal(layout_pack(&layout, parts), 5 << 22 | 3 << 17 | 7 << 12 | 9);
    assert_int_equal(layout_datacenter(&layout, parts.slot), 3);
    assert_int_equal(layout_worker(&layout, parts.slot), 7);
}

static void TEST(any_layout_reads_back_what_it_packs_in_order)
{
    for (int round = 0; round < 2000; round++) {
        struct layout_settings settings = default_layout_settings();
        settings.datacenter_bits = unit_between(0, 5);
        settings.worker_bits = unit_between(0, 7);
        settings.sequence_bits = unit_between(0, 10);
        accept(settings);
        struct snowflake parts = {
            .unix_ms = unit_between(layout.epoch_ms, layout_end_ms(&layout) - 1),
            .slot = (int)unit_between(0, layout.last_slot),
            .sequence = (int)unit_between(0, layout_sequences(&layout) - 1),
        };
        int64_t id = layout_pack(&layout, parts);
        struct snowflake read = layout_unpack(&layout, id);
        assert_memory_equal(&read, &parts, sizeof parts);

        int64_t lowest, highest;
        assert_true(layout_span(&layout, parts.unix_ms, parts.unix_ms, &lowest, &highest, &error));
        assert_in_range(id, lowest, highest);
        assert_int_equal(layout_pack(&layout, (struct snowflake){parts.unix_ms + 1, 0, 0}),
                         highest + 1);
    }
}

static void TEST(js53_ends_below_two_to_the_53)
{
    struct layout_settings settings = default_layout_settings();
    settings.preset = "js53";
    accept(settings);
    int64_t lowest, highest;
    assert_true(layout_span(&layout, 0, INT64_MAX, &lowest, &highest, &error));
    assert_int_equal(highest, (INT64_C(1) << 53) - 1);
    assert_false(layout_fits(&layout, layout_unpack(&layout, highest + 1)));
    settings.worker_bits = 5;
    refuse(settings, "add up to 54");
}

static void TEST(a_pinned_datacenter_and_a_span_of_slots_narrow_the_pool)
{
    struct layout_settings settings = default_layout_settings();
    settings.datacenter = 2;
    settings.slots = (struct slot_span){70, 200};
    accept(settings);
    assert_int_equal(layout.first_slot, 70);
    assert_int_equal(layout.last_slot, 95);
    settings.datacenter = 1;
    refuse(settings, "none of datacenter 1's");
    settings.datacenter = 32;
    refuse(settings, "does not fit in 5 bits");
    settings.slots.last = 1024;
    refuse(settings, "the last one is 1023");
}

static void TEST(an_epoch_must_be_past_and_the_time_field_not_over)
{
    struct layout_settings settings = default_layout_settings();
    settings.epoch_ms = TEST_NOW_MS + 1;
    refuse(settings, "in the future");
    settings.epoch_ms = 0;
    settings.time_bits = 40;
    refuse(settings, "ended at 2004-11-03");
}

static void TEST(min_id_sets_the_first_millisecond_or_is_refused)
{
    struct layout_settings settings = default_layout_settings();
    accept(settings);
    settings.min_id = layout_pack(&layout, (struct snowflake){TEST_NOW_MS, 5, 0});
    accept(settings);
    assert_int_equal(layout.first_ms, TEST_NOW_MS + 1);
    settings.min_id = layout_pack(&layout, (struct snowflake){TEST_NOW_MS + 60000, 0, 0});
    refuse(settings, "will not be above min_id");
}
