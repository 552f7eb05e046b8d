#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "config/file.h"
#include "config/store.h"
#include "config/syntax.h"
#include "config/text_file.h"

static struct settings settings;
static struct error error;

static bool load(const char *text)
{
    settings_release(&settings);
    store_defaults(&settings);
    return file_apply(&settings, unit_file(text_of(text)), &error);
}

static void loads(const char *text)
{
    if (!load(text)) {
        fail_msg("%s", error.message);
    }
}

static void refuses(const char *text, const char *message)
{
    if (load(text)) {
        fail_msg("accepted: %s", text);
    }
    assert_contains(error.message, message);
}

/* The numbers up to `count`, each between `before` and `after`. */
static const char *repeated(const char *before, const char *after, int count)
{
    static char text[TEXT_FILE_MAX_BYTES];
    char *out = text;
    for (int i = 0; i < count; i++) {
        out += sprintf(out, "%s%d%s", before, i, after);
    }
    return text;
}

static void TEST(a_number_past_32_bits_needs_no_suffix)
{
    loads("epoch = 1704067200000; min_id = 9223372036854775807;");
    assert_int_equal(settings.layout.epoch_ms, 1704067200000);
    assert_int_equal(settings.layout.min_id, INT64_MAX);
    loads("epoch = 1704067200000L; min_id = 0x1FFFFFFFF;");
    assert_int_equal(settings.layout.epoch_ms, 1704067200000);
    assert_int_equal(settings.layout.min_id, 0x1FFFFFFFF);
}

static void TEST(any_number_reads_back_exactly)
{
    for (int i = 0; i < 500; i++) {
        long long number = (long long)(unit_random() >> unit_between(1, 63));
        char text[64];
        snprintf(text, sizeof text, "min_id = %lld%s", number, i % 2 ? "L" : "");
        loads(text);
        assert_int_equal(settings.layout.min_id, number);
    }
}

static void TEST(a_number_that_could_be_misread_is_refused)
{
    refuses("min_id = 9223372036854775808L;", "does not fit in 63 bits");
    refuses("datacenter = 4294967297L;", "must be from 0 to");
    refuses("datacenter = 010;", "octal or decimal");
    refuses("min_block = 1.5;", "not a whole number");
    refuses("min_block = 1,000;", ":1: expected \"=\"");
}

static void TEST(files_from_any_editor_read_alike)
{
    static const char *const texts[] = {
        "min_slots = 2;\nlog = { level = \"debug\"; };\n",
        "\xEF\xBB\xBFmin_slots = 2;\r\nlog = { level = \"debug\"; };\r\n",
        "# old Mac\rmin_slots = 2;\rlog = { level = \"debug\"; };",
        "min_slots = 2\nlog.level = \"debug\" # no newline",
        "min_slots\u00A0=\u00A02\u00A0log.level = \"debug\";",
        "min_slots: 2, log: { level: \"debug\" } // no newline",
        "MIN-SLOTS\t= \" 2 \"; /* a\nb */ Log = { Level = \"DEBUG\"; }",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        loads(texts[i]);
        assert_int_equal(settings.min_slots, 2);
        assert_string_equal(settings.log_level, "debug");
    }
    loads("");
}

static void TEST(a_list_may_end_in_a_comma)
{
    loads("listen = [\"a\", # first\n \"b\", ]; auth.tokens = (\"x\",);");
    assert_int_equal(settings.listen.count, 2);
    assert_string_equal(settings.listen.items[1], "b");
    assert_int_equal(settings.auth.tokens.count, 1);
}

static void TEST(nothing_is_dropped_or_joined_silently)
{
    refuses("drain = 1s;\n/* old\ndatacenter = 3;\n", ":2: this comment is not closed");
    refuses("/* old\ndatacenter = 3;\n/* new */\n", ":1: this comment is not closed");
    refuses("drain = 1s;\n\"\ndatacenter = 3;\n", ":2: expected a setting");
    refuses("\ntimezone = \"UTC;\ndatacenter = 3;\n", ":2: a double quote on this line");
    refuses("listen = [\"a\"\n\"b\"];", ":2: expected a comma");
    refuses("redis.password = \"a\\x00b\";", "for a backslash");
    refuses("\nlog = {\nlevel = \"info\";\n", ":2: the bracket opened on this line");
    refuses("listen = [\"a\"};", "does not match");
    refuses("datacenter =", ":1: expected a value");
    refuses("datacenter =\nmin_slots = 2;", ":1: expected a value");
    refuses("timezone = 'UTC';", "straight double quotes");
}

static void TEST(comment_marks_inside_a_value_are_text)
{
    loads("redis.password = \" /* # \\\" // \\\\ \"; redis.sentinel_password = 12#34;");
    assert_string_equal(settings.redis.password, " /* # \" // \\ ");
    assert_string_equal(settings.redis.sentinel_password, "12#34");
}

static void TEST(an_include_is_refused)
{
    refuses("@include \"/tmp\"\n", ":1: @include is not supported");
}

static void TEST(a_setting_may_be_given_once)
{
    refuses("datacenter = 1;\ndatacenter = 2;", ":2: duplicate");
    refuses("log = { level = \"info\"; };\nLOG.level = \"error\";",
            ":2: log.level is already set on line 1");
}

static void TEST(an_unknown_key_gets_its_line_and_the_nearest)
{
    refuses("/* 1\n2 */\nredis = {\n  ulr =\n \"x\";\n};",
            ":4: unknown setting \"redis.ulr\"; did you mean \"redis.url\"?");
    refuses("redis = \"redis://x\";", "did you mean \"redis.url\"?");
    refuses("tokens_file = \"x\";", "did you mean \"auth.tokens_file\"?");
    refuses("buckets.api.capasity = 1;", "did you mean \"buckets.api.capacity\"?");
}

static void TEST(a_value_of_the_wrong_shape_is_refused)
{
    refuses("http = { port = 80; };", "http takes a value, not a group");
    refuses("formats = { order = { pattern = \"x\"; }; };", "takes a value, not a group");
    refuses("timezone = [\"UTC\"];", "one value, not a list");
    refuses("buckets = ({ name = \"a\"; });", "a list holds only values");
    refuses("auth.tokens = [\"\"];", "one of its items is empty");
}

static void TEST(named_groups_are_read_with_their_defaults)
{
    loads("formats = { Order = \"O{snowflake}\";\n 2fa = \"x\"; };\n"
          "buckets.api = { capacity = 10; refill = 2; };\n"
          "machines.order.transitions = [\"new -> paid\", \"paid->sent\"];\n");
    assert_int_equal(settings.format_count, 2);
    assert_string_equal(settings.formats[0].name, "order");
    assert_string_equal(settings.formats[0].pattern, "O{snowflake}");
    assert_contains(settings.formats[1].origin, ":2");
    assert_int_equal(settings.bucket_count, 1);
    assert_int_equal(settings.buckets[0].refill, 2);
    assert_int_equal(settings.buckets[0].quota, SETTING_UNSET);
    assert_int_equal(settings.buckets[0].period_ms, 1000);
    assert_int_equal(settings.machines[0].transition_count, 2);
    assert_string_equal(settings.machines[0].transitions[0].to, "paid");
    assert_string_equal(settings.machines[0].transitions[1].from, "paid");
}

static void TEST(a_file_has_limits)
{
    loads(repeated("formats.f", " = \"x\";\n", STORE_MAX_MEMBERS));
    refuses(repeated("formats.f", " = \"x\";\n", STORE_MAX_MEMBERS + 1), "at most 1000");
    refuses(repeated("k", " = 1;\n", SYNTAX_MAX_NAMES + 1), "at most 10000 settings");
    refuses(repeated("k", " = {", SYNTAX_MAX_DEPTH + 1), "nested too deeply");
    assert_false(file_apply(&settings, "/dev/zero", &error));
    assert_contains(error.message, "larger than 1 MiB");
}

static void TEST(an_unreadable_file_names_the_cause)
{
    assert_false(file_apply(&settings, "/", &error));
    assert_contains(error.message, "cannot read /: Is a directory");
    assert_false(file_apply(&settings, unit_file((struct text){"\xFF\xFEh\0t\0", 6}), &error));
    assert_contains(error.message, "UTF-16");
}

/* libconfig is left nothing to object to but a repeated name. */
static void TEST(random_text_loads_or_gets_our_own_message)
{
    static const char *const parts[] = {
        "log", "listen", "=",  "=",  ";", ",",  "{",  "}", "[", "]", "(", ")",     "\"a\"", "\"",
        "1",   "true",   "/*", "*/", "#", "\n", "\\", " ", ".", "-", ":", "level", "\xFF"};
    for (int round = 0; round < 20000; round++) {
        char text[128];
        char *out = stpcpy(text, round % 2 ? "listen=" : "log={a=");
        for (int64_t i = unit_between(0, 7); i > 0; i--) {
            out = stpcpy(out, parts[unit_random() % COUNT_OF(parts)]);
        }
        if (!load(text) && strstr(error.message, "syntax error")) {
            fail_msg("%s", text);
        }
    }
}
