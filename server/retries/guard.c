#include "retries/guard.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/memory.h"
#include "observe/metrics.h"
#include "retries/guard_script.h"
#include "retries/replay_cache.h"
#include "wire/retry_limits.h"

enum {
    MAX_RETRY_AFTER_MS = 1000,
    MAX_GROUP = 128, /* holds Redis up for about a millisecond */
    /* A small request can ask for a large replay. So a group first gets little room for replays,
     * and those that need more are deferred until the guard holds less than its limit. */
    FIRST_ROOM_BYTES = 16 << 10,
    MAX_HELD_BYTES = 4 << 20,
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
    STAILQ_HEAD(, group) deferred;
    int64_t held_bytes; /* of the groups that Redis has yet to answer */
};

/* Operations that share one run of the script. Starting a script costs as much as an operation. */
struct group {
    struct guard *guard;
    STAILQ_ENTRY(group) in_deferred;
    int64_t held_bytes; /* replays that it fetches, or that its call has taken from the cache */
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
        answer->retry_after_ms = MIN(answer->claim_ms, MAX_RETRY_AFTER_MS);
    }
    job->done(job, nullptr);
}

/* Ends the operation, unless it is deferred. */
static bool take_answer(struct guard *guard, struct guard_operation *operation,
                        const redisReply *reply, size_t index)
{
    struct replay stored;
    enum guard_verdict verdict = guard_script_read(reply, index, operation, &stored);
    if (verdict == VERDICT_DEFERRED) {
        return false;
    }
    if (verdict == VERDICT_REPLAY ||
        (verdict == VERDICT_COMPLETED && operation->action == GUARD_COMPLETE)) {
        /* Redis measured the time to live after we sent the script, in whole milliseconds. */
        int64_t expires_ms = operation->sent_ms + operation->answer.expires_in_ms - 1;
        replay_cache_put(guard->cache, operation->key, stored, expires_ms);
        series_set(guard->cache_bytes, (double)replay_cache_bytes(guard->cache));
    }
    conclude(guard, operation, verdict, stored);
    return true;
}

static redis_done on_result;

static void send_group(struct group *group, int64_t room_bytes)
{
    struct redis_request request =
        guard_script_request(group->operations, group->count, room_bytes);
    redis_eval(group->guard->tool.redis, &request, on_result, group);
}

static void send_deferred(struct guard *guard)
{
    while (guard->held_bytes < MAX_HELD_BYTES && !STAILQ_EMPTY(&guard->deferred)) {
        struct group *group = STAILQ_FIRST(&guard->deferred);
        STAILQ_REMOVE_HEAD(&guard->deferred, in_deferred);
        guard->held_bytes += group->held_bytes;
        send_group(group, group->held_bytes);
    }
}

/* The group keeps its deferred operations. It may be gone once its last operation has ended. */
static void on_result(const struct redis_result *result, void *context)
{
    struct group *group = context;
    struct guard *guard = group->guard;
    guard->held_bytes -= group->held_bytes;
    group->held_bytes = 0;
    size_t kept = 0;
    for (size_t i = 0, count = group->count; i < count; i++) {
        struct guard_operation *operation = group->operations[i];
        if (!result->reply) {
            tool_fail(&operation->job, result->error);
        } else if (!take_answer(guard, operation, result->reply, i)) {
            group->operations[kept++] = operation;
            group->held_bytes += operation->answer.response_bytes;
        }
    }
    if (kept > 0) {
        group->count = kept;
        STAILQ_INSERT_TAIL(&guard->deferred, group, in_deferred);
    }
    send_deferred(guard);
}

/* Ends a begin if the cache holds its record, and adds a replay's size to `*copied_bytes`. */
static bool answer_from_cache(struct guard *guard, struct guard_operation *operation, bool may_copy,
                              int64_t *copied_bytes)
{
    struct replay stored;
    bool found =
        may_copy && replay_cache_get(guard->cache, operation->key, operation->sent_ms, &stored);
    series_add(found ? guard->hits : guard->misses, 1);
    if (!found) {
        return false;
    }
    struct text fingerprint = operation->fingerprint;
    bool matches = stored.fingerprint.size == fingerprint.size &&
                   memcmp(stored.fingerprint.data, fingerprint.data, fingerprint.size) == 0;
    bool fits = (int64_t)stored.response.size <= operation->max_replay_bytes;
    *copied_bytes += matches && fits ? (int64_t)stored.response.size : 0;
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

/* Checks the operation and names its key, or ends it and returns false. */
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
    return true;
}

static struct group *group_create(struct guard *guard, struct arena *arena, size_t capacity)
{
    struct group *group = arena_zeroed(arena, sizeof *group + capacity * sizeof *group->operations);
    group->guard = guard;
    return group;
}

void guard_run(struct guard *guard, struct guard_operation *const *operations, size_t count)
{
    /* A Cluster runs a script only on keys of one slot. */
    size_t capacity = redis_is_cluster(guard->tool.redis) ? 1 : MIN(count, MAX_GROUP);
    /* What a batch takes from the cache is held until Redis has answered the rest of it. */
    bool may_copy = count == 1 || guard->held_bytes < MAX_HELD_BYTES;
    int64_t now_ms = clock_boot_ms(), copied_bytes = 0;
    struct group *group = nullptr;
    for (size_t i = 0; i < count; i++) {
        struct guard_operation *operation = operations[i];
        bool begins = operation->action == GUARD_BEGIN;
        if (!prepare(guard, operation, now_ms) ||
            (begins && answer_from_cache(guard, operation, may_copy, &copied_bytes))) {
            continue;
        }
        if (begins && operation->owner.size == 0) {
            operation->owner = signer_nonce(operation->job.arena);
        }
        if (group && group->count == capacity) {
            send_group(group, FIRST_ROOM_BYTES);
            group = nullptr;
        }
        group = group ? group : group_create(guard, operation->job.arena, capacity);
        group->operations[group->count++] = operation;
    }
    if (group) {
        group->held_bytes = copied_bytes;
        guard->held_bytes += copied_bytes;
        send_group(group, FIRST_ROOM_BYTES);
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
                                                                   : nullptr;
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
    STAILQ_INIT(&guard->deferred);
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
