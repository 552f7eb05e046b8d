#include "ids/calendar.h"

#include <time.h>

#include "ids_fixture.h"

#define HOUR_MS INT64_C(3600000)

static void use_zone(const char *name)
{
    struct error error;
    if (!calendar_set_zone(name, &error)) {
        fail_msg("%s", error.message);
    }
}

static int64_t utc_ms(int year, int month, int day, int hour)
{
    struct tm parts = {
        .tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day, .tm_hour = hour};
    return timegm(&parts) * 1000;
}

/* `start_hour` is in UTC, and may lie outside the date. */
static void assert_day(const char *zone, struct date date, int start_hour, int hours)
{
    int64_t start_ms = utc_ms(date.year, date.month, date.day, start_hour);
    int64_t end_ms = start_ms + hours * HOUR_MS;
    const int64_t moments_ms[] = {start_ms, start_ms + 12 * HOUR_MS, end_ms - 1};
    for (size_t i = 0; i < COUNT_OF(moments_ms); i++) {
        use_zone(zone);
        struct day day = calendar_day(moments_ms[i]);
        assert_memory_equal(&day.date, &date, sizeof date);
        assert_int_equal(day.start_ms, start_ms);
        assert_int_equal(day.end_ms, end_ms);
    }
    assert_int_equal(calendar_day(end_ms).start_ms, end_ms);
    assert_int_equal(calendar_day(start_ms - 1).end_ms, start_ms);
}

static void TEST(the_year_is_the_calendar_year_and_leap_days_exist)
{
    assert_day("UTC", (struct date){2024, 12, 30}, 0, 24); /* in ISO week 1 of 2025 */
    assert_day("UTC", (struct date){2028, 2, 29}, 0, 24);
    assert_day("Asia/Bangkok", (struct date){2027, 1, 1}, -7, 24);
}

static void TEST(daylight_saving_days_are_short_or_long)
{
    assert_day("America/New_York", (struct date){2024, 3, 10}, 5, 23);
    assert_day("America/New_York", (struct date){2024, 11, 3}, 4, 25);
}

static void TEST(a_day_may_have_no_midnight_or_two)
{
    assert_day("America/Santiago", (struct date){2024, 9, 8}, 4, 23);
    assert_day("America/Santiago", (struct date){2024, 4, 6}, 3, 25);
    assert_day("America/Havana", (struct date){2024, 11, 3}, 4, 25);
}

static void TEST(time_ids_keep_increasing_when_clocks_go_back)
{
    use_zone("America/New_York");
    struct template *template = compiled(
        "{time}{node}",
        (struct template_rules){&usual_layout, .time_offset_ms = calendar_fixed_offset_ms()});
    /* The zone's clocks show 01:00 at both moments. */
    const char *expected[] = {"202411030000000000000000", "202411030100000000000000"};
    for (int i = 0; i < 2; i++) {
        struct snowflake parts = {.unix_ms = utc_ms(2024, 11, 3, 5 + i)};
        struct id_span span = {1, .snowflake = layout_pack(&usual_layout, parts)};
        struct id_text *id = rendered(template, span, "", nullptr);
        assert_string_equal(id->text, expected[i]);
        free(id);
    }
    template_free(template);
}

static void TEST(the_fixed_offset_is_winter_time)
{
    static const struct {
        const char *zone;
        int minutes;
    } zones[] = {{"UTC", 0},           {"Europe/Berlin", 60},   {"Australia/Sydney", 600},
                 {"Europe/Dublin", 0}, {"Asia/Kathmandu", 345}, {"America/St_Johns", -210}};
    for (size_t i = 0; i < COUNT_OF(zones); i++) {
        use_zone(zones[i].zone);
        assert_int_equal(calendar_fixed_offset_ms(), zones[i].minutes * 60000);
    }
}

static void TEST(refuses_names_that_libc_would_misread)
{
    const char *names[] = {"Asia/Shangai", "UTC+7",     "+07:00",    "",          "Asia",
                           "Asia/",        "/UTC",      "zone.tab",  "localtime", "right/UTC",
                           "Asia/../UTC",  "UTC/Paris", "posixrules"};
    use_zone("Asia/Tokyo");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct error error;
        assert_false(calendar_set_zone(names[i], &error));
        assert_contains(error.message, "unknown time zone");
        assert_string_equal(calendar_zone(), "Asia/Tokyo");
    }
}

static void TEST(letter_case_spaces_and_tz_do_not_matter)
{
    setenv("TZ", "America/Los_Angeles", 1);
    tzset();
    assert_day(" utc ", (struct date){2027, 1, 4}, 0, 24);
    assert_day("asia/HO_CHI_MINH\r", (struct date){2027, 1, 4}, -7, 24);
    assert_string_equal(calendar_zone(), "Asia/Ho_Chi_Minh");
}

static void TEST(only_utc_works_without_tzdata)
{
    setenv("TZDIR", "/nonexistent", 1);
    struct error error;
    assert_false(calendar_set_zone("Asia/Tokyo", &error));
    assert_contains(error.message, "install tzdata");
    assert_day("UTC", (struct date){2027, 1, 4}, 0, 24);
    unsetenv("TZDIR");
}

static void TEST(days_tile_time_in_any_zone)
{
    const char *zones[] = {"Australia/Lord_Howe", "Africa/Cairo", "Asia/Beirut", "America/Nuuk"};
    for (size_t i = 0; i < COUNT_OF(zones); i++) {
        use_zone(zones[i]);
        struct day day = calendar_day(utc_ms(2024, 1, 1, 0));
        for (int days = 0; days < 800; days++) {
            struct day next = calendar_day(day.end_ms + unit_between(0, 22 * HOUR_MS));
            assert_int_equal(next.start_ms, day.end_ms);
            assert_int_equal(utc_ms(next.date.year, next.date.month, next.date.day, 0),
                             utc_ms(day.date.year, day.date.month, day.date.day, 24));
            day = next;
        }
    }
}

static void TEST(formats_a_moment_in_utc)
{
    char text[CALENDAR_TEXT_BYTES];
    use_zone("Asia/Tokyo");
    calendar_format(1288834974057, text);
    assert_string_equal(text, "2010-11-04T01:42:54.057Z");
    calendar_format(-1, text);
    assert_string_equal(text, "1969-12-31T23:59:59.999Z");
}
