#include "lease/directory.h"

#include <string.h>

#include "redis/reply.h"
#include "redis/words.h"

static void on_holders(const struct redis_result *result, void *context)
{
    struct directory_query *query = context;
    query->holder_count = reply_size(result->reply);
    query->holders = arena_alloc(query->arena, query->holder_count * sizeof *query->holders);
    for (size_t i = 0; i < query->holder_count; i++) {
        const redisReply *holder = reply_element(result->reply, i);
        struct text instance = reply_text(holder, 3);
        query->holders[i] = (struct slot_holder){
            .slot = (int)reply_integer(holder, 0),
            .from_ms = reply_integer(holder, 1),
            .until_ms = reply_integer(holder, 2),
            .instance = text_is_utf8(instance) ? arena_string(query->arena, instance) : "?",
        };
    }
    query->done(query, result->reply ? nullptr : result->error);
}

static void ask(const struct lease_directory *directory, const char *script, int64_t first_argument,
                int64_t second_argument, struct directory_query *query)
{
    struct words words = words_in(query->arena, 4);
    words_add(&words, directory->site->hash_key);
    words_add(&words, directory->site->history_key);
    words_add_number(&words, first_argument);
    words_add_number(&words, second_argument);
    struct redis_request request = words_request(&words, script, 2, query->deadline_ms);
    redis_eval(directory->redis, &request, on_holders, query);
}

void directory_list(const struct lease_directory *directory, struct directory_query *query)
{
    static const char script[] = {
#embed "holders.lua" suffix(, 0)
    };
    const struct layout *layout = directory->site->layout;
    ask(directory, script, layout->first_slot, layout->last_slot, query);
}

void directory_trace(const struct lease_directory *directory, struct snowflake id,
                     struct directory_query *query)
{
    static const char script[] = {
#embed "history.lua" suffix(, 0)
    };
    ask(directory, script, id.slot, id.unix_ms, query);
}

static void on_terms(const struct redis_result *result, void *context)
{
    struct directory_query *query = context;
    const char *verdict = reply_string(result->reply, 0);
    query->in_use = strcmp(verdict, "agrees") == 0;
    if (query->in_use || strcmp(verdict, "new") == 0) {
        query->done(query, nullptr);
    } else {
        struct lease_request acquire = {.action = LEASE_ACQUIRE};
        query->done(query, lease_script_reply(&acquire, result, query->arena).error);
    }
}

void directory_compare(const struct lease_directory *directory, struct directory_query *query)
{
    static const char script[] = {
#embed "terms.lua" suffix(, 0)
    };
    struct words words = words_in(query->arena, 3);
    words_add(&words, directory->site->hash_key);
    words_add(&words, directory->site->layout_text);
    words_add(&words, directory->site->timezone_text);
    struct redis_request request = words_request(&words, script, 1, query->deadline_ms);
    redis_eval(directory->redis, &request, on_terms, query);
}

struct redis_witness directory_witness(const struct lease_directory *directory)
{
    return (struct redis_witness){directory->site->hash_key, "replicas"};
}
