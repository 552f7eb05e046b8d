#include "counters/store.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "counters/period.h"
#include "redis/reply.h"
#include "redis/words.h"

enum {
    MAX_WORDS = 10
};

static const char read_script[] = {
#embed "prelude.lua" suffix(, )
#embed "read.lua" suffix(, 0)
};

static const struct {
    const char *reason;
    enum status status;
    const char *message; /* follows the counter's name */
} refusals[] = {
    {"missing", STATUS_NOT_FOUND,
     "does not exist; if it did, Redis has lost it, and it must be created again with a start "
     "above its last number"},
    {"exists", STATUS_ALREADY_EXISTS, "already exists, with other settings"},
    {"full", STATUS_RESOURCE_EXHAUSTED, "would be one too many: a namespace has at most 4096"},
    {"replaced", STATUS_ABORTED, "has just been created anew; try again"},
    {"forgotten", STATUS_FAILED_PRECONDITION,
     "has gone on to much later periods than the clock now shows, and cannot go back"},
    {"exhausted", STATUS_OUT_OF_RANGE, "has too few numbers left below its limit of 2^53"},
};

static bool read_record(const redisReply *reply, struct arena *arena, struct counter_record *record)
{
    *record = (struct counter_record){
        .name = arena_string(arena, reply_text(reply, 0)),
        .created_us = reply_integer(reply, 1),
        .start = reply_integer(reply, 2),
        .step = reply_integer(reply, 3),
        .uncached = reply_integer(reply, 5) != 0,
        .pattern = arena_string(arena, reply_text(reply, 6)),
        .next = reply_integer(reply, 7),
        .floor = reply_integer(reply, 8),
        .taken = {.first = reply_integer(reply, 9), .count = reply_integer(reply, 10)},
    };
    return period_parse_restart(reply_text(reply, 4), &record->restart) && record->step > 0 &&
           text_is_utf8(reply_text(reply, 0)) && text_is_utf8(reply_text(reply, 6));
}

static bool read_answer(struct store_query *query, const redisReply *reply, struct error *error)
{
    const char *reason = reply_string(reply, 0);
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        if (strcmp(reason, refusals[i].reason) == 0) {
            return error_set(error, refusals[i].status, "counter \"%s\" %s", query->name,
                             refusals[i].message);
        }
    }
    bool sound = strcmp(reason, "ok") == 0 && (!query->name || reply_size(reply) == 2);
    query->record_count = sound ? reply_size(reply) - 1 : 0;
    query->records = arena_alloc(query->arena, query->record_count * sizeof *query->records);
    for (size_t i = 0; sound && i < query->record_count; i++) {
        sound = read_record(reply_element(reply, i + 1), query->arena, &query->records[i]);
    }
    return sound || error_set(error, STATUS_INTERNAL, "a counter's record in Redis is damaged");
}

static void on_result(const struct redis_result *result, void *context)
{
    struct store_query *query = context;
    struct error error;
    if (!result->reply) {
        query->done(query, result->error);
    } else {
        query->done(query, read_answer(query, result->reply, &error) ? nullptr : &error);
    }
}

static struct words opening_words(const struct counter_store *store, struct store_query *query)
{
    struct words words = words_in(query->arena, MAX_WORDS);
    words_add(&words, store->key);
    for (int restart = 0; restart < RESTART_COUNT; restart++) {
        words_add_number(&words, period_of((enum restart)restart, query->day.date));
    }
    if (query->name) {
        words_add(&words, query->name);
    }
    return words;
}

static void run(struct redis *redis, const char *script, const struct words *words,
                struct store_query *query)
{
    struct redis_request request = words_request(words, script, 1, query->deadline_ms);
    redis_eval(redis, &request, on_result, query);
}

void store_create(const struct counter_store *store, const struct counter_record *wanted,
                  struct store_query *query)
{
    static const char script[] = {
#embed "prelude.lua" suffix(, )
#embed "create.lua" suffix(, 0)
    };
    struct words words = opening_words(store, query);
    words_add(&words, arena_format(query->arena, "%" PRId64 " %" PRId64 " %s %d %s", wanted->start,
                                   wanted->step, period_restart_name(wanted->restart),
                                   wanted->uncached, wanted->pattern));
    words_add_number(&words, COUNTER_MAX_COUNTERS);
    run(store->durable, script, &words, query);
}

void store_raise(const struct counter_store *store, int64_t floor, struct store_query *query)
{
    static const char script[] = {
#embed "prelude.lua" suffix(, )
#embed "raise.lua" suffix(, 0)
    };
    struct words words = opening_words(store, query);
    words_add_number(&words, floor);
    run(store->durable, script, &words, query);
}

void store_get(const struct counter_store *store, struct store_query *query)
{
    struct words words = opening_words(store, query);
    run(store->plain, read_script, &words, query);
}

void store_take(const struct counter_store *store, int64_t created_us, int64_t least, int64_t most,
                int64_t highest_seen, struct store_query *query)
{
    static const char script[] = {
#embed "prelude.lua" suffix(, )
#embed "take.lua" suffix(, 0)
    };
    struct words words = opening_words(store, query);
    words_add_number(&words, created_us);
    words_add_number(&words, least);
    words_add_number(&words, most);
    words_add_number(&words, highest_seen);
    run(store->durable, script, &words, query);
}

const char *store_key(const char *namespace, struct arena *arena)
{
    return arena_format(arena, "firn:{%s}:counters", namespace);
}
