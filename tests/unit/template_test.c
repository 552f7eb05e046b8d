#include "ids/template.h"

#include "ids_fixture.h"

static void assert_refused(const char *pattern, struct template_rules rules, const char *reason)
{
    struct error error;
    if (template_compile(pattern, &rules, &error)) {
        fail_msg("%s was accepted", pattern);
    }
    assert_int_equal(error.status, STATUS_INVALID_ARGUMENT);
    assert_contains(error.message, reason);
}

static void assert_spelt(const char *pattern, struct template_rules rules, const char *spelling)
{
    struct template *template = compiled(pattern, rules);
    assert_string_equal(template_pattern(template), spelling);
    template_free(template);
}

static void assert_accepted(const char *pattern, struct template_rules rules)
{
    assert_spelt(pattern, rules, pattern);
}

static struct template_rules counter_rules(enum restart restart)
{
    return (struct template_rules){&usual_layout, .named_counter = true, .restart = restart};
}

static void TEST(says_what_each_built_in_kind_needs)
{
    static const struct {
        const char *pattern;
        struct template_needs needs;
    } kinds[] = {
        {"{snowflake}", {.snowflake = true, .max_bytes = 19}},
        {"{time}{node}{digits:4}", {.snowflake = true, .max_bytes = 28}},
        {"{date}-{user}-{seq:4}-{code}", {false, true, true, true, 34}},
        {"{uuid7}", {.snowflake = true, .max_bytes = 36}},
        {"{uuid4}", {.max_bytes = 36}},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        struct template *template = compiled(kinds[i].pattern, usual_rules);
        const struct template_needs *needs = template_needs(template);
        assert_int_equal(needs->snowflake, kinds[i].needs.snowflake);
        assert_int_equal(needs->number, kinds[i].needs.number);
        assert_int_equal(needs->date, kinds[i].needs.date);
        assert_int_equal(needs->user, kinds[i].needs.user);
        assert_int_equal(needs->max_bytes, kinds[i].needs.max_bytes);
        template_free(template);
    }
}

static void TEST(refuses_a_pattern_that_could_repeat)
{
    const char *patterns[] = {"", "ORDER", "{time}", "{date}{node}", "{rand:32}", "{time}{user}"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        assert_refused(patterns[i], usual_rules, "could repeat");
    }
    assert_refused("{date}-{seq}", usual_rules, "needs {code}");
    assert_refused("{MM}{dd}{seq}{code}", usual_rules, "needs {date}");
    assert_refused("{yyyy}{dd}{seq}{code}", usual_rules, "needs {date}");
    assert_refused("{yyyy}{MM}{seq}{code}", usual_rules, "needs {date}");
    assert_refused("{snowflake}{code}", usual_rules, "{seq}, which is missing");
    assert_refused("{time}{date}{seq}{code}", usual_rules, "cannot be mixed");
    assert_accepted("{dd}/{MM}/{yy}:{seq}{code}", usual_rules);
}

static void TEST(a_named_counter_must_name_the_period_in_which_it_restarts)
{
    assert_accepted("ORDER_{seq}", counter_rules(RESTART_NEVER));
    assert_accepted("{yy}-{seq:6}", counter_rules(RESTART_YEARLY));
    assert_accepted("{yyyy}{MM}{seq}", counter_rules(RESTART_MONTHLY));
    assert_accepted("{date}{seq}", counter_rules(RESTART_DAILY));
    assert_refused("{MM}{seq}", counter_rules(RESTART_YEARLY), "every year");
    assert_refused("{MM}{seq}", counter_rules(RESTART_MONTHLY), "every month");
    assert_refused("{yyyy}{MM}{seq}", counter_rules(RESTART_DAILY), "every day");
    assert_refused("{uuid4}", counter_rules(RESTART_NEVER), "needs {seq}");
    assert_refused("{seq}{code}", counter_rules(RESTART_NEVER), "only for daily counters");
}

static void TEST(counters_of_a_pinned_site_need_its_datacenter)
{
    struct layout pinned = usual_layout;
    pinned.datacenter = 3;
    struct template_rules daily = {.layout = &pinned}, named = {&pinned, .named_counter = true};
    assert_refused("{date}{seq}{code}", daily, "needs {dc}");
    assert_refused("{seq}", named, "needs {dc}");
    assert_accepted("{date}{dc}{seq}{code}", daily);
    assert_accepted("{snowflake}", daily);
    assert_refused("{date}{dc}{seq}{code}", usual_rules, "{dc} has no value");
    assert_accepted("{dc}-{snowflake}", usual_rules);
}

static void TEST(refuses_a_pattern_that_reads_in_two_ways)
{
    const char *patterns[] = {
        "{date}{user}{seq}{code}",   "{date}{seq:4}{user}{code}", "{user}0{seq}{date}{code}",
        "{user}-{code}{seq}{date}",  "{user}{date}{seq}{code}",   "{user}{snowflake}",
        "{snowflake}{rand:2}{user}",
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        assert_refused(patterns[i], usual_rules, "two ways");
    }
    assert_refused("{user}-{user}-{uuid4}", usual_rules, "{user} stands in it twice");
    assert_accepted("{user}-{date}{seq}{code}", usual_rules);
    assert_accepted("{snowflake}00x{user}", usual_rules);
    assert_accepted("{user}{time}{node}", usual_rules);
}

static void TEST(spellings_of_one_pattern_become_the_same)
{
    assert_spelt(" {YYYY}{mm}{DD}-{ Seq : 04 }-{CODE}\r\n", usual_rules, "{date}-{seq:4}-{code}");
    assert_spelt("{ date }{seq:1}{code}", usual_rules, "{date}{seq}{code}");
    assert_accepted("{{订单}}{uuid4}{rand:1}", usual_rules);
}

static void TEST(names_the_mistake_in_a_malformed_pattern)
{
    assert_refused("{snowflak}", usual_rules, "unknown token {snowflak}; the tokens are {date}");
    assert_refused("{}", usual_rules, "{uuid7} {uuid4}");
    assert_refused("{snowflake", usual_rules, "\"{\" has no partner");
    assert_refused("{snowflake}}", usual_rules, "\"}\" has no partner");
    assert_refused("{snowflake:4}", usual_rules, "takes no width");
    assert_refused("{date:8}{uuid4}", usual_rules, "{date} takes no width");
    const char *widths[] = {"{rand}",
                            "{rand:}",
                            "{rand:0}",
                            "{rand:33}",
                            "{rand:4x}",
                            "{rand:-1}",
                            "{rand:18446744073709551620}",
                            "{rand:-18446744073709551612}"};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        assert_refused(widths[i], usual_rules, "from 1 to 32");
    }
    assert_refused("a\tb{uuid4}", usual_rules, "control character");
    assert_refused("\xff{uuid4}", usual_rules, "invalid UTF-8");
}

static void TEST(an_id_fits_its_limit_with_the_longest_user_value)
{
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "{user}{uuid4}%0*d", 255 - 128 - 36, 0);
    assert_accepted(pattern, usual_rules);
    snprintf(pattern, sizeof pattern, "{user}{uuid4}%0*d", 256 - 128 - 36, 0);
    assert_refused(pattern, usual_rules, "255 bytes, counting the longest user value");
    snprintf(pattern, sizeof pattern, "{uuid4}%04000d", 0);
    assert_refused(pattern, usual_rules, "longer than 255 bytes");
}
