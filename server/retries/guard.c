#include "retries/guard.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "observe/metrics.h"
#include "retries/guard_script.h"
#include "retries/replay_cache.h"
#include "wire/retry_limits.h"

enum {
    MAX_RETRY_AFTER_MS = 1000,
    MAX_GROUP = 128, /* holds Redis up for about a millisecond */
};

static const struct {
    enum status status;
    const char *message;
} refusals[] = {
    [VERDICT_MISSING] = {STATUS_NOT_FOUND,
                         "no such request: it was not begun, was aborted or has expired"},
    [VERDICT_NOT_OWNER] = {STATUS_ABORTED, "the request has another owner"},
    [VERDICT_WAS_ABORTED] = {STATUS_ABORTED, "this owner has already aborted the request"},
    [VERDICT_WAS_COMPLETED] = {STATUS_ABORTED, "this owner has already completed the request"},
    [VERDICT_OTHER_RESPONSE] = {STATUS_ALREADY_EXISTS,
                                "the request was completed with another response"},
    [VERDICT_TOO_LARGE] =
        {STATUS_RESOURCE_EXHAUSTED,
         "the stored response is larger than its share of the batch; begin it alone"},
    [VERDICT_UNREADABLE] = {STATUS_INTERNAL, "the request's key in Redis holds no guard record"},
};

struct guard {
    struct tool tool;
    const struct guard_settings *settings;
    const struct signer *signer;
    struct replay_cache *cache;
    struct series *begins[VERDICT_ABANDONED + 1];
    struct series *hits, *misses, *cache_bytes;
};

/* Operations that share one run of the script. Starting a script costs as much as an operation. */
struct group {
    struct guard *guard;
    size_t count;
    struct guard_operation *operations[];
};

/* Ends the operation. */
static void conclude(struct guard *guard, struct guard_operation *operation,
                     enum guard_verdict verdict, struct replay stored)
{
    struct job *job = &operation->job;
    struct guard_answer *answer = &operation->answer;
    if (refusals[verdict].message) {
        struct error error;
        error_set(&error, refusals[verdict].status, "%s", refusals[verdict].message);
        tool_fail(job, &error);
        return;
    }
    answer->outcome = guard_verdict_names[verdict];
    answer->owner = verdict == VERDICT_ACQUIRED ? arena_string(job->arena, operation->owner) : "";
    if (operation->action == GUARD_INSPECT) {
        answer->fingerprint = arena_string(job->arena, stored.fingerprint);
    } else if (verdict <= VERDICT_ABANDONED) {
        series_add(guard->begins[verdict], 1);
        answer->attempt = verdict == VERDICT_ACQUIRED ? answer->attempt : 0;
    }
    if (verdict == VERDICT_REPLAY) {
        answer->response =
            (struct text){arena_string(job->arena, stored.response), stored.response.size};
    } else if (verdict == VERDICT_IN_PROGRESS) {
        answer->retry_after_ms =
            answer->claim_ms < MAX_RETRY_AFTER_MS ? answer->claim_ms : MAX_RETRY_AFTER_MS;
    }
    job->done(job, NULL);
}

static void take_answer(struct guard *guard, struct guard_operation *operation,
                        const redisReply *reply, size_t index)
{
    struct replay stored;
    enum guard_verdict verdict = guard_script_read(reply, index, operation, &stored);
    if (verdict == VERDICT_REPLAY ||
        (verdict == VERDICT_COMPLETED && operation->action == GUARD_COMPLETE)) {
        /* Redis measured the time to live after we sent the script, in whole milliseconds. */
        int64_t expires_ms = operation->sent_ms + operation->answer.expires_in_ms - 1;
        replay_cache_put(guard->cache, operation->key, stored, expires_ms);
        series_set(guard->cache_bytes, (double)replay_cache_bytes(guard->cache));
    }
    conclude(guard, operation, verdict, stored);
}

/* The group may be gone once its last operation has ended. */
static void on_result(const struct redis_result *result, void *context)
{
    const struct group *group = context;
    for (size_t i = 0, count = group->count; i < count; i++) {
        if (result->reply) {
            take_answer(group->guard, group->operations[i], result->reply, i);
        } else {
            tool_fail(&group->operations[i]->job, result->error);
        }
    }
}

static void send_group(struct group *group)
{
    struct redis_request request = guard_script_request(group->operations, group->count);
    redis_eval(group->guard->tool.redis, &request, on_result, group);
}

/* Ends a begin if the cache holds its record. */
static bool answer_from_cache(struct guard *guard, struct guard_operation *operation)
{
    struct replay stored;
    bool found = replay_cache_get(guard->cache, operation->key, operation->sent_ms, &stored);
    series_add(found ? guard->hits : guard->misses, 1);
    if (!found) {
        return false;
    }
    struct text fingerprint = operation->fingerprint;
    bool matches = stored.fingerprint.size == fingerprint.size &&
                   memcmp(stored.fingerprint.data, fingerprint.data, fingerprint.size) == 0;
    bool fits = (int64_t)stored.response.size <= operation->max_replay_bytes;
    conclude(guard, operation,
             !matches ? VERDICT_CONFLICT
             : fits   ? VERDICT_REPLAY
                      : VERDICT_TOO_LARGE,
             stored);
    return true;
}

static struct scope_settings rules_of(const struct guard_settings *settings, const char *scope)
{
    for (size_t i = 0; i < settings->scope_count; i++) {
        if (strcmp(settings->scopes[i].name, scope) == 0) {
            return settings->scopes[i];
        }
    }
    return (struct scope_settings){.claim_ms = settings->claim_ms,
                                   .retention_ms = settings->retention_ms};
}

/* Only a begin checks the signature, so that retiring a key strands no work under way. */
static bool check(const struct guard *guard, struct guard_operation *operation,
                  const struct scope_settings *rules, struct error *error)
{
    if (!field_require(&operation->request_id, "request_id", LIMIT_KEY_BYTES, error) ||
        !field_default(&operation->claim_ms, "claim_ms", rules->claim_ms, LIMIT_CLAIM_MS, error)) {
        return false;
    }
    if (operation->action == GUARD_BEGIN) {
        return field_require(&operation->fingerprint, "fingerprint", LIMIT_KEY_BYTES, error) &&
               field_accept(&operation->owner, "owner", LIMIT_OWNER_BYTES, error) &&
               (!rules->signed_ids ||
                signer_verify(guard->signer, operation->scope, operation->request_id, error));
    }
    if (operation->response.size > LIMIT_RESPONSE_BYTES) {
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "response has %zu bytes; the limit is %d. The claim is still in place",
                         operation->response.size, LIMIT_RESPONSE_BYTES);
    }
    return operation->action == GUARD_INSPECT ||
           field_require(&operation->owner, "owner", LIMIT_OWNER_BYTES, error);
}

/* Makes the operation ready for the script, or ends it and returns false. */
static bool prepare(struct guard *guard, struct guard_operation *operation, int64_t now_ms)
{
    struct job *job = &operation->job;
    struct scope_settings rules = rules_of(guard->settings, operation->scope);
    struct error error;
    job->tool = &guard->tool;
    if (!check(guard, operation, &rules, &error)) {
        tool_fail(job, &error);
        return false;
    }
    operation->key = tool_key(job, text_of(operation->scope), operation->request_id, false);
    operation->retention_ms = rules.retention_ms;
    operation->sent_ms = now_ms;
    if (operation->action != GUARD_BEGIN) {
        return true;
    }
    if (answer_from_cache(guard, operation)) {
        return false;
    }
    if (operation->owner.size == 0) {
        operation->owner = signer_nonce(job->arena);
    }
    return true;
}

void guard_run(struct guard *guard, struct guard_operation *const *operations, size_t count)
{
    /* A Cluster runs a script only on keys of one slot. */
    size_t capacity = redis_is_cluster(guard->tool.redis) ? 1
                      : count < MAX_GROUP                 ? count
                                                          : MAX_GROUP;
    int64_t now_ms = clock_boot_ms();
    struct group *group = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!prepare(guard, operations[i], now_ms)) {
            continue;
        }
        if (!group) {
            group = arena_zeroed(operations[i]->job.arena,
                                 sizeof *group + capacity * sizeof *group->operations);
            group->guard = guard;
        }
        group->operations[group->count++] = operations[i];
        if (group->count == capacity) {
            send_group(group);
            group = NULL;
        }
    }
    if (group) {
        send_group(group);
    }
}

void guard_refuse(struct guard *guard, struct guard_operation *operation, const struct error *error)
{
    operation->job.tool = &guard->tool;
    tool_fail(&operation->job, error);
}

const char *guard_read_scope(struct arena *arena, const char *scope, struct error *error)
{
    struct text text = text_of(scope);
    return field_require(&text, "scope", LIMIT_SCOPE_BYTES, error) ? field_folded(arena, text)
                                                                   : NULL;
}

struct guard *guard_create(const struct settings *settings, struct redis *durable,
                           const struct signer *signer)
{
    struct guard *guard = memory_zeroed(sizeof *guard);
    *guard = (struct guard){
        .tool = {.name = "guard", .namespace = settings->namespace, .redis = durable},
        .settings = &settings->guard,
        .signer = signer,
        .cache = replay_cache_create((size_t)settings->guard.cache_bytes),
        .hits = metrics_series(METRIC_GUARD_CACHE, "hit"),
        .misses = metrics_series(METRIC_GUARD_CACHE, "miss"),
        .cache_bytes = metrics_series(METRIC_GUARD_CACHE_BYTES),
    };
    tool_start(&guard->tool);
    for (size_t i = 0; i < COUNT_OF(guard->begins); i++) {
        guard->begins[i] = metrics_series(METRIC_GUARD_BEGINS, guard_verdict_names[i]);
    }
    return guard;
}

void guard_destroy(struct guard *guard)
{
    replay_cache_destroy(guard->cache);
    free(guard);
}
