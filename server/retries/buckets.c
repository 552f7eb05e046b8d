#include "retries/buckets.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "observe/metrics.h"
#include "redis/reply.h"
#include "wire/retry_limits.h"

#define MAX_EXACT 9e15 /* just below 2^53, where Lua starts to round */
#define MAX_FILL_MS (10.0 * LIMIT_PERIOD_MS)

enum {
    DEFAULT_LIFETIME_MS = 24 * 3600 * 1000
};

enum verdict {
    ALLOWED,
    DENIED,
    REPLAYED,
    DESCRIBED,
    OTHER_COST,
    TOO_COSTLY,
    VERDICT_COUNT
};

static const char *const verdicts[VERDICT_COUNT] = {
    [ALLOWED] = "allowed",     [DENIED] = "denied",         [REPLAYED] = "replayed",
    [DESCRIBED] = "described", [OTHER_COST] = "other cost", [TOO_COSTLY] = "too costly",
};

static const char *const actions[] = {
    [BUCKET_TAKE] = "take",
    [BUCKET_GET] = "get",
    [BUCKET_ADJUST] = "adjust",
    [BUCKET_RESTORE] = "restore",
};

enum reply_index {
    AT_REMAINING = 1,
    AT_SIZE,
    AT_RETRY_AFTER,
    AT_REFILL,
    AT_PERIOD,
    AT_ADJUSTED_FOR
};

struct policy {
    const char *name;
    const char *limits; /* as the script reads them */
    struct series *takes[REPLAYED + 1];
};

struct buckets {
    struct tool tool;
    struct arena arena;
    size_t policy_count;
    struct policy policies[];
};

static bool check_refilling(const struct bucket_settings *limits, struct error *error)
{
    if (!field_in_range(limits->capacity, "capacity", LIMIT_TOKENS, error) ||
        !field_in_range(limits->refill, "refill", LIMIT_TOKENS, error)) {
        return false;
    }
    double units = (double)limits->capacity * (double)limits->period_ms;
    if (units > MAX_EXACT) {
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "capacity times period_ms is above 9e15; give the same rate for a "
                         "shorter period, or use a quota");
    }
    return units / (double)limits->refill <= MAX_FILL_MS ||
           error_set(error, STATUS_INVALID_ARGUMENT,
                     "at this refill an empty bucket takes more than ten years to fill");
}

/* nullptr if the limits are not valid. */
static const char *encode_limits(const struct bucket_settings *limits, struct arena *arena,
                                 struct error *error)
{
    bool is_quota = limits->quota != 0;
    if (is_quota == (limits->capacity != 0 || limits->refill != 0)) {
        error_set(error, STATUS_INVALID_ARGUMENT, "give either capacity and refill, or quota");
        return nullptr;
    }
    if (!field_in_range(limits->period_ms, "period_ms", LIMIT_PERIOD_MS, error) ||
        !(is_quota ? field_in_range(limits->quota, "quota", LIMIT_TOKENS, error)
                   : check_refilling(limits, error))) {
        return nullptr;
    }
    return arena_format(arena, "%" PRId64 " %" PRId64 " %" PRId64,
                        is_quota ? limits->quota : limits->capacity, limits->refill,
                        limits->period_ms);
}

static bool read_reply(struct job *job, const redisReply *reply, struct error *error)
{
    struct bucket_operation *operation = (struct bucket_operation *)job;
    enum verdict verdict = (enum verdict)tool_verdict(reply, verdicts, VERDICT_COUNT);
    switch (verdict) {
    case OTHER_COST:
        return error_set(error, STATUS_ALREADY_EXISTS, "request_id was charged another cost");
    case TOO_COSTLY:
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "cost is %" PRId64 ", but this bucket never holds more than %" PRId64,
                         operation->cost.value, reply_integer(reply, AT_SIZE));
    case VERDICT_COUNT:
        return tool_surprised(reply, error);
    case DESCRIBED:
        break;
    default:
        series_add(operation->found->takes[verdict], 1);
    }
    operation->answer = (struct bucket_answer){
        .remaining = reply_integer(reply, AT_REMAINING),
        .size = reply_integer(reply, AT_SIZE),
        .outcome = verdicts[verdict == DENIED ? DENIED : ALLOWED],
        .replayed = verdict == REPLAYED,
        .retry_after_ms = reply_integer(reply, AT_RETRY_AFTER),
        .refill = reply_integer(reply, AT_REFILL),
        .period_ms = reply_integer(reply, AT_PERIOD),
        .adjusted_for_ms = reply_integer(reply, AT_ADJUSTED_FOR),
    };
    return true;
}

static bool check(const struct buckets *buckets, struct bucket_operation *operation,
                  struct error *error)
{
    for (size_t i = 0; i < buckets->policy_count && !operation->found; i++) {
        if (field_spells(operation->policy, buckets->policies[i].name)) {
            operation->found = &buckets->policies[i];
        }
    }
    if (!operation->found) {
        field_undeclared(operation->policy, "policy", "buckets", error);
        return false;
    }
    return field_require(&operation->key, "key", LIMIT_KEY_BYTES, error) &&
           field_accept(&operation->request_id, "request_id", LIMIT_KEY_BYTES, error) &&
           field_default(&operation->cost, "cost", 1, LIMIT_TOKENS, error) &&
           field_default(&operation->lifetime_ms, "lifetime_ms", DEFAULT_LIFETIME_MS,
                         LIMIT_PERIOD_MS, error);
}

void buckets_run(struct buckets *buckets, struct bucket_operation *operation)
{
    struct job *job = &operation->job;
    struct error error;
    const char *adjustment = nullptr;
    job->tool = &buckets->tool;
    bool valid = check(buckets, operation, &error);
    if (valid && operation->action == BUCKET_ADJUST) {
        adjustment = encode_limits(&operation->limits, job->arena, &error);
        valid = adjustment != nullptr;
    }
    if (!valid) {
        tool_fail(job, &error);
        return;
    }

    struct text key = tool_key(job, text_of(operation->found->name), operation->key, true);
    struct text request_id = operation->request_id;
    struct words words = words_in(job->arena, 7);
    words_add_text(&words, key);
    words_add(&words, arena_format(job->arena, "%s:limits", key.data));
    if (request_id.size > 0) {
        words_add(&words, arena_format(job->arena, "%s:receipt:%.*s", key.data,
                                       (int)request_id.size, request_id.data));
    }
    size_t key_count = words.count;
    words_add(&words, actions[operation->action]);
    words_add(&words, operation->found->limits);
    if (adjustment) {
        words_add(&words, adjustment);
    }
    words_add_number(&words, adjustment ? operation->lifetime_ms.value : operation->cost.value);
    tool_run(job, &words, key_count);
}

static int64_t zero_if_unset(int64_t setting)
{
    return setting == SETTING_UNSET ? 0 : setting;
}

static bool add_policy(struct buckets *buckets, struct bucket_settings settings,
                       struct error *error)
{
    settings.capacity = zero_if_unset(settings.capacity);
    settings.refill = zero_if_unset(settings.refill);
    settings.quota = zero_if_unset(settings.quota);
    struct policy *policy = &buckets->policies[buckets->policy_count++];
    policy->name = settings.name;
    policy->limits = encode_limits(&settings, &buckets->arena, error);
    for (size_t i = 0; i < COUNT_OF(policy->takes); i++) {
        policy->takes[i] = metrics_series(METRIC_BUCKET_TAKES, policy->name, verdicts[i]);
    }
    return policy->limits || error_wrap(error, "bucket \"%s\"", settings.name);
}

struct buckets *buckets_open(const struct settings *settings, struct redis *plain,
                             struct error *error)
{
    static const char script[] = {
#embed "bucket.lua" suffix(, 0)
    };
    struct buckets *buckets =
        memory_zeroed(sizeof *buckets + settings->bucket_count * sizeof(struct policy));
    buckets->tool =
        (struct tool){"bucket", settings->namespace, plain, script, .read_reply = read_reply};
    tool_start(&buckets->tool);
    for (size_t i = 0; i < settings->bucket_count; i++) {
        if (!add_policy(buckets, settings->buckets[i], error)) {
            buckets_close(buckets);
            return nullptr;
        }
    }
    return buckets;
}

void buckets_close(struct buckets *buckets)
{
    arena_release(&buckets->arena);
    free(buckets);
}
