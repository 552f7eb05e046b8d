#include "ids/decode.h"

#include "ids_fixture.h"

static bool reads(const char *pattern, const char *id, struct decoded *decoded)
{
    struct template *template = compiled(pattern, usual_rules);
    bool read = decode_id(template, text_of(id), decoded);
    template_free(template);
    return read;
}

static void TEST(reads_a_user_value_that_looks_like_other_fields)
{
    struct decoded decoded;
    assert_true(
        reads("{date}-{user}-{seq:4}-{code}", "20280229-张-0007-A1B2-12345-a1b2", &decoded));
    assert_text(decoded.user, "张-0007-A1B2");
    assert_int_equal(decoded.number, 12345);
    assert_memory_equal(&decoded.date, &((struct date){2028, 2, 29}), sizeof decoded.date);
    assert_false(decoded.has_snowflake);
    assert_int_equal(decoded.datacenter, SETTING_UNSET);
}

static void TEST(reads_a_uuid_in_either_case)
{
    struct decoded decoded;
    assert_true(reads("{uuid7}", "017F22E2-79B0-7ffc-801F-ffffffffffff", &decoded));
    assert_int_equal(decoded.snowflake,
                     layout_pack(&usual_layout, (struct snowflake){0x017F22E279B0, 1023, 1}));
}

static void TEST(refuses_what_the_template_cannot_have_written)
{
    static const char business[] = "{date}-{user}-{seq:4}-{code}";
    static const char *const cases[][2] = {
        {"{snowflake}", ""},
        {"{snowflake}", "-1"},
        {"{snowflake}", "012"},
        {"{snowflake}", "9223372036854775808"},
        {"{snowflake}", "18446744073709551617"},
        {"{dc}-{snowflake}", "01-5"},
        {"{time}{node}", "202701041821061234194304"},
        {"{time}{node}", "202713041821061230000001"},
        {"{time}{node}", "202701042421061230000001"},
        {"{time}{node}", "200001041821061230000001"},
        {"{time}{node}", "2027010418210612300000011"},
        {"{time}-{snowflake}", "20270104182106123-5"},
        {"{uuid4}", "017f22e2-79b0-7ffc-801f-ffffffffffff"},
        {"{uuid7}", "017f22e2-79b0-7ffc-c01f-ffffffffffff"},
        {"{uuid7}", "017f22e2-79b0-7ffc-801f-fffffffffffg"},
        {"{uuid7}", "ffffffff-ffff-7ffc-801f-ffffffffffff"},
        {"{yy}{date}{seq}{code}", "26202701041A1B2"},
        {business, "20270229-U-0001-A1B2"},
        {business, "20270100-U-0001-A1B2"},
        {business, "20270104--0001-A1B2"},
        {business, "20270104- U-0001-A1B2"},
        {business, "20270104-U-001-A1B2"},
        {business, "20270104-U-00001-A1B2"},
        {business, "20270104-U-0001-A1BU"},
        {business, "20270104_U-0001-A1B2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct decoded decoded;
        if (reads(cases[i][0], cases[i][1], &decoded)) {
            fail_msg("%s read %s", cases[i][0], cases[i][1]);
        }
    }
}

static struct layout random_layout()
{
    struct layout layout = usual_layout;
    layout.datacenter_bits = (int)unit_between(0, 6);
    layout.worker_bits = (int)unit_between(0, 6);
    layout.sequence_bits = (int)unit_between(0, 10);
    if (unit_between(0, 1)) {
        layout.datacenter = (int)unit_between(0, (1 << layout.datacenter_bits) - 1);
    }
    return layout;
}

static void random_pattern(char *pattern, size_t size)
{
    static const char *const pieces[] = {
        "{date}", "{date}", "{yy}",   "{MM}",     "{time}",     "{node}",  "{snowflake}",
        "{dc}",   "{user}", "{user}", "{seq}",    "{seq:3}",    "{code}",  "-",
        "-",      "1",      "A",      "{rand:2}", "{digits:5}", "{uuid7}", "{uuid4}",
    };
    size_t used = 0;
    for (int64_t left = unit_between(1, 7); left > 0; left--) {
        used += (size_t)snprintf(pattern + used, size - used, "%s",
                                 pieces[unit_between(0, COUNT_OF(pieces) - 1)]);
    }
}

static struct id_span random_span(const struct layout *layout)
{
    int datacenter = layout->datacenter != SETTING_UNSET
                         ? layout->datacenter
                         : (int)unit_between(0, (1 << layout->datacenter_bits) - 1);
    struct snowflake parts = {
        .unix_ms = layout->epoch_ms + unit_between(0, (INT64_C(1) << unit_between(0, 41)) - 1),
        .slot = datacenter << layout->worker_bits |
                (int)unit_between(0, (1 << layout->worker_bits) - 1),
        .sequence = (int)unit_between(0, layout_sequences(layout) - 1),
    };
    int left = layout_sequences(layout) - parts.sequence;
    return (struct id_span){
        .count = (uint32_t)unit_between(1, left < 4 ? left : 4),
        .snowflake = layout_pack(layout, parts),
        .number = unit_between(0, INT64_C(1) << unit_between(0, 62)),
        .step = unit_between(1, 9),
        .granted_ms = parts.unix_ms,
        .date = {2027, (int)unit_between(1, 12), (int)unit_between(1, 28)},
    };
}

static void assert_round_trip(const struct template *template, struct id_span span)
{
    /* Made of what the other fields are made of. */
    char user[8] = "";
    for (int64_t i = unit_between(0, 6); i >= 0; i--) {
        user[i] = "01-A"[unit_between(0, 3)];
    }
    const struct template_needs *needs = template_needs(template);
    const char *pattern = template_pattern(template);
    struct id_text *ids = rendered(template, span, user, unit_fill);
    for (uint32_t i = 0; i < span.count; i++) {
        struct decoded decoded;
        if (!decode_id(template, text_of(ids[i].text), &decoded)) {
            fail_msg("%s cannot read its own %s", pattern, ids[i].text);
        }
        assert_text(decoded.user, needs->user ? user : "");
        if (needs->number) {
            assert_int_equal(decoded.number, span.number + i * span.step);
        } else if (decoded.has_snowflake || !strstr(pattern, "{uuid4}")) {
            assert_int_equal(decoded.snowflake, span.snowflake + i);
        }
        if (strstr(pattern, "{date}")) {
            assert_memory_equal(&decoded.date, &span.date, sizeof span.date);
        }
    }
    free(ids);
}

/* So two equal IDs were made from one Snowflake ID, or from one number of one date. */
static void TEST(every_accepted_template_reads_back_what_it_wrote)
{
    for (int accepted = 0; accepted < 10000;) {
        struct layout layout = random_layout();
        struct template_rules rules = {&layout, unit_between(-48, 56) * 900000,
                                       .named_counter = unit_between(0, 1)};
        char pattern[128];
        random_pattern(pattern, sizeof pattern);
        struct error error;
        struct template *template = template_compile(pattern, &rules, &error);
        if (template) {
            accepted++;
            assert_round_trip(template, random_span(&layout));
            template_free(template);
        }
    }
}
