#include "transport/grpc/framing.h"

#include <string.h>

#include "base/memory.h"
#include "unit.h"

static void TEST(messages_survive_any_split)
{
    enum {
        MESSAGES = 6,
        LONGEST = 40
    };
    for (int round = 0; round < 2000; round++) {
        uint8_t bytes[MESSAGES * (FRAMING_PREFIX_BYTES + LONGEST)];
        struct text sent[MESSAGES];
        size_t total = 0;
        for (size_t i = 0; i < MESSAGES; i++) {
            size_t size = (size_t)unit_between(0, 1) * (size_t)unit_between(1, LONGEST);
            framing_write_prefix(bytes + total, size);
            total += FRAMING_PREFIX_BYTES;
            unit_fill(bytes + total, size);
            sent[i] = (struct text){(const char *)bytes + total, size};
            total += size;
        }

        struct arena arena = {};
        struct framing_reader reader = {.limit_bytes = LONGEST};
        size_t received = 0;
        for (size_t at = 0; at < total;) {
            size_t most = total - at < 60 ? total - at : 60;
            struct text input = {(const char *)bytes + at, (size_t)unit_between(0, (int64_t)most)};
            at += input.size;
            struct text message;
            struct error error;
            while (framing_read(&reader, &input, &arena, &message, &error) == FRAMING_MESSAGE) {
                assert_int_equal(message.size, sent[received].size);
                assert_memory_equal(message.data, sent[received++].data, message.size);
            }
            assert_int_equal(input.size, 0);
        }
        assert_int_equal(received, MESSAGES);
        arena_release(&arena);
    }
}

static struct error refusal_of(const char *prefix)
{
    struct arena arena = {};
    struct framing_reader reader = {.limit_bytes = 256};
    struct text input = {prefix, FRAMING_PREFIX_BYTES};
    struct text message;
    struct error error;
    assert_int_equal(framing_read(&reader, &input, &arena, &message, &error), FRAMING_FAILED);
    assert_null(arena.chunks);
    return error;
}

static void TEST(an_oversized_message_is_refused_at_its_prefix)
{
    struct error error = refusal_of("\0\0\0\1\1");
    assert_int_equal(error.status, STATUS_RESOURCE_EXHAUSTED);
    assert_contains(error.message, "257 bytes; the limit is 256");
    assert_int_equal(refusal_of("\0\xff\xff\xff\xff").status, STATUS_RESOURCE_EXHAUSTED);
}

static void TEST(a_compressed_message_is_refused)
{
    assert_int_equal(refusal_of("\1\0\0\0\0").status, STATUS_UNIMPLEMENTED);
}

static void TEST(timeouts_round_up_in_every_unit)
{
    static const struct {
        const char *text;
        int64_t ms;
    } cases[] = {{"2H", 7200000}, {"3M", 180000}, {"4S", 4000}, {"5m", 5},
                 {"1001u", 2},    {"1n", 1},      {"0m", 1},    {"99999999H", 359999996400000}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t ms = 0;
        assert_true(framing_read_timeout(text_of(cases[i].text), &ms));
        assert_int_equal(ms, cases[i].ms);
    }
}

static void TEST(malformed_timeouts_are_refused)
{
    static const char *const cases[] = {"", "S", "5", "5s", "-5S", "1.5S", "5 S", "123456789m"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t ms;
        assert_false(framing_read_timeout(text_of(cases[i]), &ms));
    }
}

static void TEST(paths_split_at_their_second_slash)
{
    static const char *const cases[][3] = {
        {"/a.B/C", "a.B", "C"}, {"/a/b/c", "a", "b/c"}, {"/a/", "a", ""},
        {"/a", "", "/a"},       {"a/b", "", "a/b"},     {"", "", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text service;
        struct text method;
        framing_split_path(text_of(cases[i][0]), &service, &method);
        assert_text(service, cases[i][1]);
        assert_text(method, cases[i][2]);
    }
}

static void TEST(status_messages_are_percent_encoded)
{
    char out[64];
    size_t size = framing_write_message(" 5% of \"\xc3\xa9\"\n ", out);
    assert_text((struct text){out, size}, "%205%25 of \"%C3%A9\"%0A%20");
}
