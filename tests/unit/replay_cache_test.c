#include "unit.h"

#include <stdio.h>
#include <string.h>

#include "retries/replay_cache.h"

enum {
    BUDGET_BYTES = 64 << 10,
    NEVER_MS = INT32_MAX
};

static struct text key_of(int64_t number)
{
    static char key[32];
    snprintf(key, sizeof key, "key %d", (int)number);
    return text_of(key);
}

static void put(struct replay_cache *cache, int64_t number, size_t size, int64_t expires_ms)
{
    static char response[BUDGET_BYTES];
    memset(response, (int)number, size);
    replay_cache_put(cache, key_of(number), (struct replay){text_of("f"), {response, size}},
                     expires_ms);
}

static bool has(struct replay_cache *cache, int64_t number, int64_t now_ms)
{
    struct replay replay;
    return replay_cache_get(cache, key_of(number), now_ms, &replay);
}

static void TEST(never_answers_at_or_past_the_expiry)
{
    struct replay_cache *cache = replay_cache_create(BUDGET_BYTES);
    put(cache, 1, 0, 100);
    assert_true(has(cache, 1, 99));
    assert_false(has(cache, 1, 100));
    replay_cache_destroy(cache);
}

static void TEST(evicts_the_least_recently_used)
{
    struct replay_cache *cache = replay_cache_create(BUDGET_BYTES);
    for (int64_t number = 0; number < 1000; number++) {
        put(cache, number, 100, NEVER_MS);
        assert_true(has(cache, 0, 0));
    }
    assert_false(has(cache, 1, 0));
    assert_true(has(cache, 900, 0));
    replay_cache_destroy(cache);
}

static void TEST(leaves_out_what_is_too_large_and_forgets_what_it_replaces)
{
    struct replay_cache *cache = replay_cache_create(BUDGET_BYTES);
    put(cache, 1, 10, NEVER_MS);
    put(cache, 1, BUDGET_BYTES / 16, NEVER_MS);
    assert_false(has(cache, 1, 0));
    assert_int_equal(replay_cache_bytes(cache), 0);
    replay_cache_destroy(cache);
}

static void TEST(keeps_nothing_without_a_budget)
{
    struct replay_cache *cache = replay_cache_create(0);
    put(cache, 1, 0, NEVER_MS);
    assert_false(has(cache, 1, 0));
    replay_cache_destroy(cache);
}

static void TEST(gives_only_a_keys_latest_record_and_stays_in_budget)
{
    struct replay_cache *cache = replay_cache_create(BUDGET_BYTES);
    size_t sizes[500] = {}, hits = 0;
    for (int step = 0; step < 50000; step++) {
        int64_t number = unit_between(0, 499);
        struct replay replay;
        if (replay_cache_get(cache, key_of(number), 0, &replay)) {
            hits++;
            assert_int_equal(replay.response.size, sizes[number]);
            assert_int_equal(replay.response.data[sizes[number] - 1], (char)number);
            assert_memory_equal(replay.fingerprint.data, "f", 1);
        }
        sizes[number] = (size_t)unit_between(1, 600);
        put(cache, number, sizes[number], NEVER_MS);
        assert_in_range(replay_cache_bytes(cache), 1, BUDGET_BYTES);
    }
    assert_in_range(hits, 10000, 40000);
    replay_cache_destroy(cache);
}
