#include "ids/render.h"

#include <inttypes.h>

#include "ids/code.h"
#include "ids_fixture.h"

#define MOMENT_MS INT64_C(1799086866123) /* 2027-01-04T18:21:06.123Z */

static const struct template_rules counter_rules = {&usual_layout, .named_counter = true};

static void zeros(void *bytes, size_t size)
{
    memset(bytes, 0, size);
}

static void ones(void *bytes, size_t size)
{
    memset(bytes, 0xFF, size);
}

static int64_t snowflake_at(int64_t unix_ms, int slot, int sequence)
{
    return layout_pack(&usual_layout, (struct snowflake){unix_ms, slot, sequence});
}

/* `expected` is the span's IDs, each followed by a space. */
static void assert_renders(const char *pattern, struct template_rules rules, struct id_span span,
                           render_random *random, const char *expected)
{
    struct template *template = compiled(pattern, rules);
    struct id_text *ids = rendered(template, span, "USER123", random);
    char all[1024];
    size_t used = 0;
    for (size_t i = 0; i < span.count; i++) {
        used += (size_t)snprintf(all + used, sizeof all - used, "%s ", ids[i].text);
    }
    assert_string_equal(all, expected);
    free(ids);
    template_free(template);
}

static void TEST(time_spells_out_a_snowflake_id_at_the_fixed_offset)
{
    struct id_span span = {2, .snowflake = snowflake_at(MOMENT_MS, 3, 57)};
    assert_renders("{time}{node}{digits:4}", usual_rules, span, ones,
                   "2027010418210612300123459999 2027010418210612300123469999 ");
    struct template_rules bangkok = {&usual_layout, .time_offset_ms = 7 * 3600 * 1000};
    assert_renders("{time}.{node}", bangkok, span, nullptr,
                   "20270105012106123.0012345 20270105012106123.0012346 ");
}

/* Daemons of different versions must agree on these. */
static void TEST(codes_never_change)
{
    struct id_span span = {2, .number = 5, .step = 1, .granted_ms = MOMENT_MS,
                           .date = {2027, 1, 4}};
    assert_renders("{date}-{user}-{seq:4}-{code}", usual_rules, span, nullptr,
                   "20270104-USER123-0005-RVR4 20270104-USER123-0006-6J8J ");
}

static void TEST(a_number_granted_in_another_tick_has_another_code)
{
    const int64_t longest_ms = 29 * 3600 * 1000;
    for (int i = 0; i < 20; i++) {
        int64_t number = unit_between(0, INT64_C(1) << 53);
        int64_t first_ms = MOMENT_MS + unit_between(0, longest_ms);
        for (int64_t later_ms = CODE_TICK_MS; later_ms <= longest_ms; later_ms += CODE_TICK_MS) {
            if (code_of(number, first_ms) == code_of(number, first_ms + later_ms)) {
                fail_msg("%" PRId64 " repeats after %" PRId64 " ms", number, later_ms);
            }
        }
    }
}

static void TEST(a_number_widens_and_never_wraps)
{
    assert_renders("{seq:4}-{user}", counter_rules, (struct id_span){3, .number = 9998, .step = 1},
                   nullptr, "9998-USER123 9999-USER123 10000-USER123 ");
    assert_renders("A{seq}", counter_rules, (struct id_span){4, .number = 0, .step = 50}, nullptr,
                   "A0 A50 A100 A150 ");
    assert_renders("{seq}", counter_rules, (struct id_span){2, .number = INT64_MAX - 1, .step = 1},
                   nullptr, "9223372036854775806 9223372036854775807 ");
}

static void TEST(numbers_read_as_printf_writes_them)
{
    for (int round = 0; round < 300; round++) {
        int width = (int)unit_between(1, 19);
        int64_t boundary = 1;
        for (int64_t digits = unit_between(0, 18); digits > 0; digits--) {
            boundary *= 10;
        }
        struct id_span span = {(uint32_t)unit_between(1, 1500), .step = 1};
        span.step += unit_between(0, 1) * unit_between(0, 1 << unit_between(0, 30));
        span.number = llabs(boundary * unit_between(1, 2) - unit_between(0, 1500) * span.step);
        char text[32];
        snprintf(text, sizeof text, "<{seq:%d}>", width);
        struct template *template = compiled(text, counter_rules);
        struct id_text *ids = rendered(template, span, "", nullptr);
        for (uint32_t i = 0; i < span.count; i++) {
            snprintf(text, sizeof text, "<%0*" PRId64 ">", width, span.number + i * span.step);
            assert_string_equal(ids[i].text, text);
        }
        free(ids);
        template_free(template);
    }
}

static void TEST(uuids_follow_rfc_9562)
{
    /* The time is that of the RFC's own example. */
    struct id_span span = {1, .snowflake = snowflake_at(0x017F22E279B0, 0x3FF, 0x001)};
    assert_renders("{uuid7}", usual_rules, span, zeros, "017f22e2-79b0-7ffc-8010-000000000000 ");
    assert_renders("{uuid7}", usual_rules, span, ones, "017f22e2-79b0-7ffc-801f-ffffffffffff ");
    assert_renders("{uuid4}", usual_rules, span, zeros, "00000000-0000-4000-8000-000000000000 ");
    assert_renders("{uuid4}", usual_rules, span, ones, "ffffffff-ffff-4fff-bfff-ffffffffffff ");
}

static void TEST(ids_made_from_snowflakes_sort_as_they_do)
{
    const char *patterns[] = {"{uuid7}", "{time}{node}{digits:4}"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        struct template *template = compiled(patterns[i], usual_rules);
        struct id_span span = {9000, .snowflake = snowflake_at(MOMENT_MS, 7, 4000)};
        struct id_text *ids = rendered(template, span, "", unit_fill);
        for (size_t j = 1; j < span.count; j++) {
            assert_true(strcmp(ids[j - 1].text, ids[j].text) < 0);
        }
        free(ids);
        template_free(template);
    }
}

static void TEST(dc_follows_a_run_into_the_next_datacenter)
{
    struct id_span span = {2, .snowflake = snowflake_at(MOMENT_MS, 31, 4095)};
    assert_renders("{dc}/{node}/{time}", usual_rules, span, nullptr,
                   "00/0131071/20270104182106123 01/0131072/20270104182106123 ");
}

static void assert_even(const struct id_text *ids, size_t count, size_t at, const char *alphabet)
{
    size_t seen[256] = {}, same_as_before = 0, total = 0, fair = count / strlen(alphabet);
    for (size_t i = 0; i < count; i++) {
        seen[(unsigned char)ids[i].text[at]]++;
        same_as_before += ids[i].text[at] == ids[i].text[at - 1];
    }
    for (const char *character = alphabet; *character; character++) {
        assert_in_range(seen[(int)*character], fair * 7 / 10, fair * 13 / 10);
        total += seen[(int)*character];
    }
    assert_int_equal(total, count);
    assert_true(same_as_before < fair * 13 / 10);
}

static void TEST(every_random_character_is_evenly_spread)
{
    static const char shape[] = "-rrrrr-ddddddddddd-xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx";
    static const char *const alphabets[128] = {
        ['r'] = CODE_ALPHABET, ['d'] = "0123456789", ['x'] = "0123456789abcdef",
        ['y'] = "89ab",        ['4'] = "4",          ['-'] = "-",
    };
    struct template *template = compiled("-{rand:5}-{digits:11}-{uuid4}", usual_rules);
    struct id_text *ids = rendered(template, (struct id_span){.count = 20000}, "", unit_fill);
    for (size_t at = 1; shape[at]; at++) {
        assert_even(ids, 20000, at, alphabets[(int)shape[at]]);
    }
    free(ids);
    template_free(template);
}
