#include "retries/guard.h"

#include <stdlib.h>
#include <string.h>

#include <embedded/retries/guard.lua.h>

#include "base/clock.h"
#include "base/memory.h"
#include "observe/metrics.h"
#include "redis/reply.h"
#include "retries/replay_cache.h"
#include "wire/retry_limits.h"

enum {
    MAX_RETRY_AFTER_MS = 1000
};

/* What the script can say. The first five are a begin's outcomes. */
enum verdict {
    ACQUIRED,
    REPLAY,
    IN_PROGRESS,
    CONFLICT,
    ABANDONED,
    COMPLETED,
    ABORTED,
    EXTENDED,
    MISSING,
    NOT_OWNER,
    WAS_ABORTED,
    WAS_COMPLETED,
    OTHER_RESPONSE,
    TOO_LARGE,
    VERDICT_COUNT
};

static const char *const verdicts[VERDICT_COUNT] = {
    [ACQUIRED] = "acquired",
    [REPLAY] = "replay",
    [IN_PROGRESS] = "in_progress",
    [CONFLICT] = "conflict",
    [ABANDONED] = "abandoned",
    [COMPLETED] = "completed",
    [ABORTED] = "aborted",
    [EXTENDED] = "extended",
    [MISSING] = "missing",
    [NOT_OWNER] = "not owner",
    [WAS_ABORTED] = "was aborted",
    [WAS_COMPLETED] = "was completed",
    [OTHER_RESPONSE] = "other response",
    [TOO_LARGE] = "too large",
};

static const struct {
    enum status status;
    const char *message;
} refusals[VERDICT_COUNT] = {
    [MISSING] = {STATUS_NOT_FOUND, "no such request: it was not begun, was aborted or has expired"},
    [NOT_OWNER] = {STATUS_ABORTED, "the request has another owner"},
    [WAS_ABORTED] = {STATUS_ABORTED, "this owner has already aborted the request"},
    [WAS_COMPLETED] = {STATUS_ABORTED, "this owner has already completed the request"},
    [OTHER_RESPONSE] = {STATUS_ALREADY_EXISTS, "the request was completed with another response"},
    [TOO_LARGE] = {STATUS_RESOURCE_EXHAUSTED,
                   "the stored response is larger than its share of the batch; begin it alone"},
};

static const char *const actions[] = {
    [GUARD_BEGIN] = "begin",   [GUARD_COMPLETE] = "complete", [GUARD_ABORT] = "abort",
    [GUARD_EXTEND] = "extend", [GUARD_INSPECT] = "inspect",
};

enum reply_index {
    AT_ATTEMPT = 1,
    AT_CLAIM,
    AT_TIME_TO_LIVE,
    AT_FINGERPRINT,
    AT_SIZE,
    AT_RESPONSE
};

struct guard {
    struct tool tool; /* first, so that a job leads back here */
    const struct guard_settings *settings;
    const struct signer *signer;
    struct replay_cache *cache;
    struct series *begins[ABANDONED + 1];
    struct series *hits, *misses, *cache_bytes;
};

static struct text copied(struct arena *arena, struct text text)
{
    return (struct text){arena_string(arena, text), text.size};
}

static bool conclude(struct guard *guard, struct guard_operation *operation, enum verdict verdict,
                     struct error *error)
{
    struct guard_answer *answer = &operation->answer;
    if (refusals[verdict].message) {
        return error_set(error, refusals[verdict].status, "%s", refusals[verdict].message);
    }
    if (operation->action == GUARD_BEGIN && verdict <= ABANDONED) {
        series_add(guard->begins[verdict], 1);
        answer->attempt = verdict == ACQUIRED ? answer->attempt : 0;
    }
    answer->outcome = verdicts[verdict];
    answer->owner = verdict == ACQUIRED ? arena_string(operation->job.arena, operation->owner) : "";
    if (verdict == IN_PROGRESS) {
        answer->retry_after_ms =
            answer->claim_ms < MAX_RETRY_AFTER_MS ? answer->claim_ms : MAX_RETRY_AFTER_MS;
    }
    return true;
}

/* Redis measured the time to live after we sent the script, in whole milliseconds. */
static void remember(struct guard *guard, const struct guard_operation *operation,
                     struct text fingerprint, struct text response)
{
    int64_t expires_ms = operation->sent_ms + operation->answer.expires_in_ms - 1;
    replay_cache_put(guard->cache, operation->key, (struct replay){fingerprint, response},
                     expires_ms);
    series_set(guard->cache_bytes, (double)replay_cache_bytes(guard->cache));
}

static bool read_reply(struct job *job, const redisReply *reply, struct error *error)
{
    struct guard *guard = (struct guard *)job->tool;
    struct guard_operation *operation = (struct guard_operation *)job;
    enum verdict verdict = (enum verdict)tool_verdict(reply, verdicts, VERDICT_COUNT);
    if (verdict == VERDICT_COUNT) {
        return tool_surprised(reply, error);
    }
    struct guard_answer *answer = &operation->answer;
    *answer = (struct guard_answer){
        .attempt = reply_integer(reply, AT_ATTEMPT),
        .claim_ms = reply_integer(reply, AT_CLAIM),
        .expires_in_ms = reply_integer(reply, AT_TIME_TO_LIVE),
        .response_bytes = reply_integer(reply, AT_SIZE),
    };
    struct text fingerprint = reply_text(reply, AT_FINGERPRINT);
    if (operation->action == GUARD_INSPECT) {
        answer->fingerprint = arena_string(job->arena, fingerprint);
    } else if (verdict == REPLAY) {
        answer->response = copied(job->arena, reply_text(reply, AT_RESPONSE));
        remember(guard, operation, fingerprint, answer->response);
    } else if (verdict == COMPLETED) {
        remember(guard, operation, fingerprint, operation->response);
    }
    return conclude(guard, operation, verdict, error);
}

/* Ends a begin if the cache holds its record. */
static bool answer_from_cache(struct guard *guard, struct guard_operation *operation)
{
    struct replay replay;
    bool found = replay_cache_get(guard->cache, operation->key, operation->sent_ms, &replay);
    series_add(found ? guard->hits : guard->misses, 1);
    if (!found) {
        return false;
    }
    enum verdict verdict = REPLAY;
    struct text fingerprint = operation->fingerprint;
    if (replay.fingerprint.size != fingerprint.size ||
        memcmp(replay.fingerprint.data, fingerprint.data, fingerprint.size) != 0) {
        verdict = CONFLICT;
    } else if ((int64_t)replay.response.size > operation->max_replay_bytes) {
        verdict = TOO_LARGE;
    } else {
        operation->answer.response = copied(operation->job.arena, replay.response);
    }
    struct error error;
    if (conclude(guard, operation, verdict, &error)) {
        operation->job.done(&operation->job, NULL);
    } else {
        tool_fail(&operation->job, &error);
    }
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

static void send_script(struct guard_operation *operation, int64_t retention_ms)
{
    bool begins = operation->action == GUARD_BEGIN;
    if (begins && operation->owner.size == 0) {
        operation->owner = signer_nonce(operation->job.arena);
    }
    struct words words = words_in(operation->job.arena, 8);
    words_add_text(&words, operation->key);
    words_add(&words, actions[operation->action]);
    words_add_text(&words, operation->owner);
    words_add_number(&words, retention_ms);
    words_add_number(&words, operation->claim_ms.value + retention_ms);
    words_add_text(&words, begins ? operation->fingerprint : operation->response);
    if (begins) {
        words_add(&words, operation->takeover ? "takeover" : "");
        words_add_number(&words, operation->max_replay_bytes);
    }
    tool_run(&operation->job, &words, 1);
}

void guard_run(struct guard *guard, struct guard_operation *operation)
{
    struct job *job = &operation->job;
    struct scope_settings rules = rules_of(guard->settings, operation->scope);
    struct error error;
    job->tool = &guard->tool;
    if (!check(guard, operation, &rules, &error)) {
        tool_fail(job, &error);
        return;
    }
    operation->key = tool_key(job, text_of(operation->scope), operation->request_id, false);
    operation->sent_ms = clock_boot_ms();
    if (operation->action != GUARD_BEGIN || !answer_from_cache(guard, operation)) {
        send_script(operation, rules.retention_ms);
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
    static const struct redis_script script = {RETRIES_GUARD_LUA};
    struct guard *guard = memory_zeroed(sizeof *guard);
    *guard = (struct guard){
        .tool = {"guard", settings->namespace, durable, &script, .read_reply = read_reply},
        .settings = &settings->guard,
        .signer = signer,
        .cache = replay_cache_create((size_t)settings->guard.cache_bytes),
        .hits = metrics_series(METRIC_GUARD_CACHE, "hit"),
        .misses = metrics_series(METRIC_GUARD_CACHE, "miss"),
        .cache_bytes = metrics_series(METRIC_GUARD_CACHE_BYTES),
    };
    tool_start(&guard->tool);
    for (size_t i = 0; i < COUNT_OF(guard->begins); i++) {
        guard->begins[i] = metrics_series(METRIC_GUARD_BEGINS, verdicts[i]);
    }
    return guard;
}

void guard_destroy(struct guard *guard)
{
    replay_cache_destroy(guard->cache);
    free(guard);
}
