#include "lease/scripts.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "ids/calendar.h"
#include "redis/reply.h"
#include "redis/words.h"

enum {
    FIXED_WORDS = 32,   /* more than any script has, besides its holdings */
    HEADER_ELEMENTS = 7 /* of a reply, before its values */
};

static const char acquire_script[] = {
#embed "../redis/replicas.lua" suffix(, )
#embed "prelude.lua" suffix(, )
#embed "acquire.lua" suffix(, 0)
};

static const char renew_script[] = {
#embed "../redis/replicas.lua" suffix(, )
#embed "prelude.lua" suffix(, )
#embed "renew.lua" suffix(, 0)
};

static const char block_script[] = {
#embed "../redis/replicas.lua" suffix(, )
#embed "prelude.lua" suffix(, )
#embed "block.lua" suffix(, 0)
};

static const char *const scripts[] = {
    [LEASE_ACQUIRE] = acquire_script,
    [LEASE_RENEW] = renew_script,
    [LEASE_BLOCK] = block_script,
};

struct lease_site lease_site_of(const char *namespace, const char *instance,
                                const struct layout *layout, struct arena *arena)
{
    char *layout_text = arena_alloc(arena, LAYOUT_TEXT_BYTES);
    layout_describe(layout, layout_text);
    return (struct lease_site){
        .layout = layout,
        .hash_key = arena_format(arena, "firn:{%s}", namespace),
        .cursor_key = arena_format(arena, "firn:{%s}:cursor", namespace),
        .history_key = arena_format(arena, "firn:{%s}:history", namespace),
        .layout_text = layout_text,
        .timezone_text = arena_format(arena, "%s offset=%" PRId64, calendar_zone(),
                                      calendar_fixed_offset_ms() / 1000),
        .instance = instance,
    };
}

static void add_owner(struct words *words, uint64_t owner)
{
    words_add(words, arena_format(words->arena, "%016" PRIx64, owner));
}

static void add_prelude_words(struct words *words, const struct lease_site *site,
                              const struct lease_request *request)
{
    words_add(words, site->hash_key);
    words_add(words, site->cursor_key);
    words_add(words, site->history_key);
    words_add(words, site->layout_text);
    words_add(words, site->timezone_text);
    words_add_number(words, site->layout->first_slot);
    words_add_number(words, site->layout->last_slot);
    words_add_number(words, request->estimate_ms);
    words_add_number(words, request->wall_ms);
    words_add_number(words, LEASE_MAX_CLOCK_DIFFERENCE_MS);
    words_add_number(words, request->remembered.count);
    words_add_number(words, request->remembered.seen_ms);
    words_add(words, request->remembered.run_id);
    words_add(words, request->remembered.names);
    words_add_number(words, request->acknowledged);
    words_add_number(words, request->forgive);
}

struct redis_request lease_script_request(const struct lease_site *site,
                                          const struct lease_request *request,
                                          const struct block_request *block, struct arena *arena)
{
    struct words words = words_in(arena, FIXED_WORDS + 2 * (size_t)request->holding_count);
    add_prelude_words(&words, site, request);
    if (request->action == LEASE_ACQUIRE) {
        add_owner(&words, request->owner);
        words_add(&words, site->instance);
        words_add_number(&words, request->needed);
        words_add_number(&words, request->wanted);
    } else if (request->action == LEASE_RENEW) {
        words_add_number(&words, request->count_free);
    }
    for (int i = 0; i < request->holding_count; i++) {
        words_add_number(&words, request->holdings[i].slot);
        add_owner(&words, request->holdings[i].owner);
    }
    if (request->action == LEASE_BLOCK) {
        words_add_number(&words, block->date);
        words_add(&words, block->template);
        words_add_number(&words, block->oldest_date);
        words_add_number(&words, block->count);
        words_add_number(&words, block->highest_seen);
    }
    return words_request(&words, scripts[request->action], 3, 0);
}

static void explain_refusal(const struct lease_request *request, const redisReply *answer,
                            struct error *error)
{
    const char *reason = reply_string(answer, 0);
    if (strcmp(reason, "clock") == 0) {
        int64_t now_ms = reply_integer(answer, 1);
        error_set(error, STATUS_UNAVAILABLE,
                  "clocks differ: Redis's clock is %+.1f s from this host's wall clock and %+.1f s "
                  "from this daemon's cluster time; leases wait until one is within %d s",
                  (double)(now_ms - request->wall_ms) / 1000,
                  (double)(now_ms - request->estimate_ms) / 1000,
                  LEASE_MAX_CLOCK_DIFFERENCE_MS / 1000);
    } else if (strcmp(reason, "differs") == 0) {
        error_set(error, STATUS_ALREADY_EXISTS,
                  "this namespace's %s is \"%s\", but this daemon's is \"%s\"; they must agree. A "
                  "new namespace is no way out: it would repeat IDs",
                  reply_string(answer, 2), reply_string(answer, 3), reply_string(answer, 4));
    } else if (strcmp(reason, "no time") == 0) {
        error_set(error, STATUS_FAILED_PRECONDITION,
                  "this Redis refuses TIME in scripts, which leases need: %s",
                  reply_string(answer, 2));
    } else {
        error_set(error, STATUS_INTERNAL, "Redis's answer to a lease script makes no sense");
    }
}

static bool has_expected_values(const struct lease_request *request, const redisReply *answer)
{
    int values = (int)reply_size(answer) - HEADER_ELEMENTS;
    return request->action == LEASE_ACQUIRE ? values >= 1 && values <= 1 + request->wanted
                                            : values == request->holding_count;
}

struct lease_reply lease_script_reply(const struct lease_request *request,
                                      const struct redis_result *result, struct arena *arena)
{
    const redisReply *answer = result->reply;
    struct lease_reply reply = {.connection = result->connection};
    if (!answer) {
        reply.error = result->error;
        return reply;
    }
    int64_t *values = arena_alloc(arena, (reply_size(answer) + 1) * sizeof *values);
    reply.values = values;
    if (request->action == LEASE_WAIT || request->action == LEASE_ASK_SENTINELS) {
        values[reply.value_count++] = answer->integer;
        return reply;
    }
    if (strcmp(reply_string(answer, 0), "ok") != 0 || !has_expected_values(request, answer)) {
        struct error *error = arena_alloc(arena, sizeof *error);
        explain_refusal(request, answer, error);
        reply.error = error;
        reply.now_ms = strcmp(reply_string(answer, 0), "clock") == 0 ? reply_integer(answer, 1) : 0;
        return reply;
    }
    reply.now_ms = reply_integer(answer, 1);
    reply.replicas.count = (int)reply_integer(answer, 2);
    reply.replicas.seen_ms = reply_integer(answer, 3);
    snprintf(reply.replicas.run_id, sizeof reply.replicas.run_id, "%s", reply_string(answer, 4));
    reply.free_slots = (int)reply_integer(answer, 5);
    snprintf(reply.replicas.names, sizeof reply.replicas.names, "%s", reply_string(answer, 6));
    for (size_t i = HEADER_ELEMENTS; i < reply_size(answer); i++) {
        values[reply.value_count++] = reply_integer(answer, i);
    }
    return reply;
}
