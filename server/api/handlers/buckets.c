#include "api/handlers/buckets.h"

#include <firn/v1/retries.pb-c.h>

#include "api/handlers/jobs.h"
#include "retries/buckets.h"

static const ProtobufCMessage *take_response(struct call *call, const struct bucket_answer *answer)
{
    Firn__V1__TakeResponse *response = call_message(call, &firn__v1__take_response__descriptor);
    response->outcome = (char *)answer->outcome;
    response->remaining = answer->remaining;
    response->retry_after_ms = answer->retry_after_ms;
    response->limit = answer->size;
    response->replayed = answer->replayed;
    return &response->base;
}

static const ProtobufCMessage *description(struct call *call, const struct bucket_answer *answer)
{
    Firn__V1__Bucket *bucket = call_message(call, &firn__v1__bucket__descriptor);
    bucket->remaining = answer->remaining;
    bucket->capacity = answer->refill > 0 ? answer->size : 0;
    bucket->refill = answer->refill;
    bucket->quota = answer->refill > 0 ? 0 : answer->size;
    bucket->period_ms = answer->period_ms;
    bucket->adjusted_for_ms = answer->adjusted_for_ms;
    return &bucket->base;
}

static void on_done(struct job *job, const struct error *error)
{
    struct call *call = job->context;
    const struct bucket_operation *operation = (struct bucket_operation *)job;
    if (error) {
        call_fail(call, error);
    } else if (operation->action == BUCKET_TAKE) {
        call_reply(call, take_response(call, &operation->answer));
    } else {
        call_reply(call, description(call, &operation->answer));
    }
}

static struct bucket_operation *prepare(struct call *call, enum bucket_action action,
                                        const char *policy, const char *key)
{
    struct bucket_operation *operation = arena_alloc(&call->arena, sizeof *operation);
    *operation = (struct bucket_operation){
        .job = jobs_for(call, on_done),
        .action = action,
        .policy = text_of(policy),
        .key = text_of(key),
    };
    return operation;
}

void handle_buckets_take(struct call *call)
{
    const Firn__V1__TakeRequest *request = call->request;
    struct bucket_operation *operation = prepare(call, BUCKET_TAKE, request->policy, request->key);
    operation->cost = (struct optional){request->price_case != 0, request->cost};
    operation->request_id = jobs_request_id(call, request->request_id);
    buckets_run(jobs_tools(call)->buckets, operation);
}

void handle_buckets_get(struct call *call)
{
    const Firn__V1__GetBucketRequest *request = call->request;
    buckets_run(jobs_tools(call)->buckets,
                prepare(call, BUCKET_GET, request->policy, request->key));
}

void handle_buckets_adjust(struct call *call)
{
    const Firn__V1__AdjustBucketRequest *request = call->request;
    struct bucket_operation *operation =
        prepare(call, BUCKET_ADJUST, request->policy, request->key);
    operation->limits = (struct bucket_settings){
        .capacity = request->capacity,
        .refill = request->refill,
        .quota = request->quota,
        .period_ms = request->period_ms,
    };
    operation->lifetime_ms = (struct optional){request->lifetime_case != 0, request->lifetime_ms};
    buckets_run(jobs_tools(call)->buckets, operation);
}

void handle_buckets_restore(struct call *call)
{
    const Firn__V1__RestoreBucketRequest *request = call->request;
    buckets_run(jobs_tools(call)->buckets,
                prepare(call, BUCKET_RESTORE, request->policy, request->key));
}
