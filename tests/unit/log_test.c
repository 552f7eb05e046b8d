#include "unit.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <jansson.h>

#include "base/memory.h"
#include "observe/log.h"

static char text[1 << 16];
static FILE *captured;
static int real_stderr;

static void start_capture(const char *level, const char *format)
{
    log_configure(level, format, "pod-1");
    captured = memory_required(tmpfile());
    real_stderr = dup(STDERR_FILENO);
    dup2(fileno(captured), STDERR_FILENO);
}

/* Leaves what was logged in `text`, and returns how many lines it is. */
static int end_capture()
{
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    assert_int_equal(fseek(captured, 0, SEEK_SET), 0);
    text[fread(text, 1, sizeof text - 1, captured)] = '\0';
    fclose(captured);
    int lines = 0;
    for (const char *at = text; (at = strchr(at, '\n')); at++) {
        lines++;
    }
    return lines;
}

static void TEST(a_text_line_quotes_only_what_needs_it)
{
    start_capture("info", "text");
    log_debug("hidden");
    log_info("lease acquired", LOG_NUMBER("from_ms", -5), LOG_TEXT("none", nullptr),
             LOG_TEXT("empty", ""), LOG_TEXT("user", "张 \"x\"\nerror forged\x1b[0m"));
    assert_int_equal(end_capture(), 1);
    assert_string_equal(strchr(text, 'Z'), "Z info lease acquired instance=pod-1 from_ms=-5 "
                                           "user=\"张 \\\"x\\\"\\u000aerror forged\\u001b[0m\"\n");
}

static void TEST(any_bytes_make_one_line_of_json)
{
    for (int round = 0; round < 200; round++) {
        char value[2000] = "";
        for (int64_t i = unit_between(1, sizeof value - 1); i-- > 0;) {
            value[i] = (char)unit_between(1, 255);
        }
        struct log_field field = LOG_TEXT("value", value);
        start_capture("info", "json");
        log_info("noise", field, field, field, field, field, field, LOG_NUMBER("last", INT64_MIN));
        assert_int_equal(end_capture(), 1);
        assert_in_range(strlen(text), 1, 4096);
        json_t *line = json_loads(text, 0, nullptr);
        assert_string_equal(json_string_value(json_object_get(line, "message")), "noise");
        json_decref(line);
    }
}

static void TEST(a_repeated_warning_is_thinned_out_alone)
{
    start_capture("info", "text");
    for (int i = 0; i < 1000; i++) {
        log_warning("again");
    }
    log_warning("another");
    assert_in_range(end_capture(), 11, 21);
    assert_contains(text, "warning another");
}
