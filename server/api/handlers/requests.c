#include "api/handlers/requests.h"

#include <firn/v1/retries.pb-c.h>

#include "api/handlers/jobs.h"
#include "retries/guard.h"
#include "wire/retry_limits.h"

struct batch {
    struct call *call;
    Firn__V1__BatchResponse *response;
    struct guard_operation *operations;
    size_t unfinished;
};

/* Each reader fills an operation from its kind of request. */

static void read_target(struct guard_operation *operation, enum guard_action action,
                        const char *scope, const char *request_id, const char *owner)
{
    operation->action = action;
    operation->scope = scope;
    operation->request_id = text_of(request_id);
    operation->owner = text_of(owner);
    operation->response = text_of("");
}

static void read_begin(struct guard_operation *operation, const void *message)
{
    const Firn__V1__BeginRequest *request = message;
    read_target(operation, GUARD_BEGIN, request->scope, request->request_id, request->owner);
    operation->fingerprint = text_of(request->fingerprint);
    operation->claim_ms = (struct optional){request->claim_case != 0, request->claim_ms};
    operation->takeover = request->takeover;
}

static void read_complete(struct guard_operation *operation, const void *message)
{
    const Firn__V1__CompleteRequest *request = message;
    read_target(operation, GUARD_COMPLETE, request->scope, request->request_id, request->owner);
    if (request->response.len > 0) {
        operation->response = (struct text){(char *)request->response.data, request->response.len};
    }
}

static void read_abort(struct guard_operation *operation, const void *message)
{
    const Firn__V1__AbortRequest *request = message;
    read_target(operation, GUARD_ABORT, request->scope, request->request_id, request->owner);
}

static void read_extend(struct guard_operation *operation, const void *message)
{
    const Firn__V1__ExtendRequest *request = message;
    read_target(operation, GUARD_EXTEND, request->scope, request->request_id, request->owner);
    operation->claim_ms = (struct optional){request->claim_case != 0, request->claim_ms};
}

static void read_inspect(struct guard_operation *operation, const void *message)
{
    const Firn__V1__InspectRequest *request = message;
    read_target(operation, GUARD_INSPECT, request->scope, request->request_id, "");
}

static void *begin_response(struct call *call, const struct guard_answer *answer)
{
    Firn__V1__BeginResponse *response = call_message(call, &firn__v1__begin_response__descriptor);
    response->outcome = (char *)answer->outcome;
    response->owner = (char *)answer->owner;
    response->response.data = (uint8_t *)answer->response.data;
    response->response.len = answer->response.size;
    response->retry_after_ms = (uint32_t)answer->retry_after_ms;
    response->claim_ms = (uint32_t)answer->claim_ms;
    response->attempt = (uint32_t)answer->attempt;
    return response;
}

static void *complete_response(struct call *call, const struct guard_answer *answer)
{
    Firn__V1__CompleteResponse *response =
        call_message(call, &firn__v1__complete_response__descriptor);
    response->expires_in_ms = answer->expires_in_ms;
    return response;
}

static void *abort_response(struct call *call, const struct guard_answer *)
{
    return call_message(call, &firn__v1__abort_response__descriptor);
}

static void *extend_response(struct call *call, const struct guard_answer *answer)
{
    Firn__V1__ExtendResponse *response = call_message(call, &firn__v1__extend_response__descriptor);
    response->claim_ms = (uint32_t)answer->claim_ms;
    return response;
}

static void *inspect_response(struct call *call, const struct guard_answer *answer)
{
    Firn__V1__InspectResponse *response =
        call_message(call, &firn__v1__inspect_response__descriptor);
    response->state = (char *)answer->outcome;
    response->attempt = (uint32_t)answer->attempt;
    response->claim_ms = (uint32_t)answer->claim_ms;
    response->expires_in_ms = answer->expires_in_ms;
    response->response_bytes = (uint32_t)answer->response_bytes;
    if (call->caller.permission == PERMISSION_ADMIN) {
        response->fingerprint = (char *)answer->fingerprint;
    }
    return response;
}

static const struct {
    void (*read)(struct guard_operation *operation, const void *request);
    void *(*respond)(struct call *call, const struct guard_answer *answer);
    Firn__V1__Operation__ActionCase operation_case;
    Firn__V1__OperationResult__ActionCase result_case;
} actions[] = {
#define CASES(NAME) FIRN__V1__OPERATION__ACTION_##NAME, FIRN__V1__OPERATION_RESULT__ACTION_##NAME
    [GUARD_BEGIN] = {read_begin, begin_response, CASES(BEGIN)},
    [GUARD_COMPLETE] = {read_complete, complete_response, CASES(COMPLETE)},
    [GUARD_ABORT] = {read_abort, abort_response, CASES(ABORT)},
    [GUARD_EXTEND] = {read_extend, extend_response, CASES(EXTEND)},
    [GUARD_INSPECT] = {read_inspect, inspect_response, CASES(INSPECT)},
#undef CASES
};

/* nullptr unless the scope is valid and the caller may use it. */
static const char *admit_scope(struct call *call, const char *given, struct error *error)
{
    const char *scope = guard_read_scope(&call->arena, given, error);
    if (scope && !auth_allows_scope(&call->caller, scope)) {
        error_set(error, STATUS_PERMISSION_DENIED, "this token may not use scope \"%s\"", scope);
        return nullptr;
    }
    return scope;
}

/* Ends the operation if it may not run. */
static bool admit(struct call *call, struct guard_operation *operation)
{
    struct error error;
    operation->scope = admit_scope(call, operation->scope, &error);
    if (operation->scope) {
        return true;
    }
    guard_refuse(jobs_tools(call)->guard, operation, &error);
    return false;
}

static void on_single_done(struct job *job, const struct error *error)
{
    struct call *call = job->context;
    const struct guard_operation *operation = (struct guard_operation *)job;
    if (error) {
        call_fail(call, error);
    } else {
        call_reply(call, actions[operation->action].respond(call, &operation->answer));
    }
}

static void run_single(struct call *call, enum guard_action action)
{
    struct guard_operation *operation = arena_zeroed(&call->arena, sizeof *operation);
    operation->job = jobs_for(call, on_single_done);
    operation->max_replay_bytes = LIMIT_RESPONSE_BYTES;
    actions[action].read(operation, call->request);
    operation->request_id = jobs_request_id(call, operation->request_id.data);
    if (admit(call, operation)) {
        guard_run(jobs_tools(call)->guard, &operation, 1);
    }
}

void handle_requests_begin(struct call *call)
{
    run_single(call, GUARD_BEGIN);
}

void handle_requests_complete(struct call *call)
{
    run_single(call, GUARD_COMPLETE);
}

void handle_requests_abort(struct call *call)
{
    run_single(call, GUARD_ABORT);
}

void handle_requests_extend(struct call *call)
{
    run_single(call, GUARD_EXTEND);
}

void handle_requests_inspect(struct call *call)
{
    run_single(call, GUARD_INSPECT);
}

static void count_down(struct batch *batch)
{
    if (--batch->unfinished == 0) {
        call_reply(batch->call, &batch->response->base);
    }
}

/* Every member of these two oneofs is a pointer in one union, so `begin` stands for any of them. */

static void on_batched_done(struct job *job, const struct error *error)
{
    struct batch *batch = job->context;
    const struct guard_operation *operation = (struct guard_operation *)job;
    Firn__V1__OperationResult *result =
        call_message(batch->call, &firn__v1__operation_result__descriptor);
    if (error) {
        result->status = error->status;
        result->message = arena_string(job->arena, text_of(error->message));
    } else {
        result->action_case = actions[operation->action].result_case;
        result->begin = actions[operation->action].respond(batch->call, &operation->answer);
    }
    batch->response->results[operation - batch->operations] = result;
    count_down(batch);
}

static bool admit_batched(struct batch *batch, struct guard_operation *operation,
                          const Firn__V1__Operation *request)
{
    operation->job = jobs_for(batch->call, on_batched_done);
    operation->job.context = batch;
    operation->max_replay_bytes = LIMIT_BATCH_REPLAY_BYTES / (int64_t)batch->response->n_results;
    for (enum guard_action action = GUARD_BEGIN; action <= GUARD_INSPECT; action++) {
        if (request->action_case == actions[action].operation_case) {
            actions[action].read(operation, request->begin);
            return admit(batch->call, operation);
        }
    }
    struct error error;
    error_set(&error, STATUS_INVALID_ARGUMENT,
              "an operation needs one of begin, complete, abort, extend and inspect");
    guard_refuse(jobs_tools(batch->call)->guard, operation, &error);
    return false;
}

void handle_requests_batch(struct call *call)
{
    const Firn__V1__BatchRequest *request = call->request;
    size_t count = request->n_operations;
    if (count > LIMIT_BATCH_OPERATIONS) {
        call_refuse(call, STATUS_INVALID_ARGUMENT, "the batch has %zu operations; the limit is %d",
                    count, LIMIT_BATCH_OPERATIONS);
        return;
    }
    struct batch *batch = arena_alloc(&call->arena, sizeof *batch);
    *batch = (struct batch){
        .call = call,
        .response = call_message(call, &firn__v1__batch_response__descriptor),
        .operations = arena_zeroed(&call->arena, count * sizeof *batch->operations),
        .unfinished = count + 1, /* so that the call cannot end before we are done with it */
    };
    batch->response->n_results = count;
    batch->response->results = arena_alloc(&call->arena, count * sizeof(void *));
    struct guard_operation **admitted = arena_alloc(&call->arena, count * sizeof *admitted);
    size_t admitted_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (admit_batched(batch, &batch->operations[i], request->operations[i])) {
            admitted[admitted_count++] = &batch->operations[i];
        }
    }
    guard_run(jobs_tools(call)->guard, admitted, admitted_count);
    count_down(batch);
}

void handle_requests_issue_ids(struct call *call)
{
    const Firn__V1__IssueIdsRequest *request = call->request;
    uint32_t count = request->count > 0 ? request->count : 1;
    struct error error;
    const char *scope = admit_scope(call, request->scope, &error);
    if (!scope || !field_in_range(count, "count", LIMIT_BATCH_OPERATIONS, &error)) {
        call_fail(call, &error);
        return;
    }
    Firn__V1__IssueIdsResponse *response =
        call_message(call, &firn__v1__issue_ids_response__descriptor);
    response->n_request_ids = count;
    response->request_ids = arena_alloc(&call->arena, count * sizeof(char *));
    for (size_t i = 0; i < count; i++) {
        response->request_ids[i] =
            signer_issue(jobs_tools(call)->signer, scope, &call->arena, &error);
        if (!response->request_ids[i]) {
            call_fail(call, &error);
            return;
        }
    }
    call_reply(call, &response->base);
}
