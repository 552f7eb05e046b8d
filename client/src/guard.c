/* The steps of the request guard. Starting something fails fast while Redis is away; finishing
 * something that has been started keeps trying until the deadline. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "failure.h"
#include "firn/v1/retries.pb-c.h"
#include "retries.h"
#include "thread.h"
#include "wire/retry_limits.h"

void firn_claim_free(firn_claim *claim)
{
    free(claim->response);
    claim->response = nullptr;
    claim->response_size = 0;
}

static firn_status check_response_size(size_t size)
{
    return size <= LIMIT_RESPONSE_BYTES
               ? FIRN_OK
               : FAIL(FIRN_INVALID_ARGUMENT, "a response of %zu bytes is over the limit of 256 KiB",
                      size);
}

firn_status firn_respond(firn_claim *claim, const void *response, size_t size)
{
    char *copy = malloc(size + 1);
    if (copy) {
        *(char *)mempcpy(copy, size > 0 ? response : "", size) = '\0';
    }
    free(claim->response);
    /* Without a copy the size is still kept, so that firn_once cannot store an empty response. */
    claim->response = copy;
    claim->response_size = size;
    return copy ? check_response_size(size) : FAIL_NO_MEMORY();
}

static firn_status begin_now(firn_client *client, const firn_request *request, firn_claim *claim)
{
    Firn__V1__BeginRequest begin = FIRN__V1__BEGIN_REQUEST__INIT;
    begin.scope = retries_field(request->scope);
    begin.request_id = retries_field(request->id);
    begin.fingerprint = retries_field(request->fingerprint);
    begin.takeover = request->takeover;
    begin.owner = claim->owner;
    if (request->claim_ms) {
        begin.claim_case = FIRN__V1__BEGIN_REQUEST__CLAIM_CLAIM_MS;
        begin.claim_ms = request->claim_ms;
    }
    struct exchange exchange = {.method = "Requests.Begin",
                                .request = &begin.base,
                                .response_type = &firn__v1__begin_response__descriptor,
                                .impatient = true,
                                .has_effect = true};
    claim->outcome = FIRN_NO_OUTCOME;
    firn_status status = client_call(client, &exchange);
    if (status) {
        return status;
    }
    const Firn__V1__BeginResponse *answer = exchange.response;
    claim->attempt = answer->attempt;
    claim->claim_ms = answer->claim_ms;
    claim->retry_after_ms = answer->retry_after_ms;
    if (strcmp(answer->outcome, firn_outcome_name(FIRN_REPLAY)) == 0) {
        status = firn_respond(claim, answer->response.data, answer->response.len);
    }
    status = status ? status : retries_read_outcome(answer->outcome, &claim->outcome);
    envelope_free_response(exchange.response);
    return status;
}

firn_status firn_begin(firn_client *client, const firn_request *request, firn_claim *claim)
{
    *claim = (firn_claim){};
    int64_t until_ms = thread_now_ms() + request->wait_ms;
    firn_status status = retries_make_token(claim->owner);
    /* Most work is short, so the first looks come sooner than the daemon suggests. */
    for (int64_t pause_ms = 5; !status; pause_ms = MIN(pause_ms * 2, claim->retry_after_ms + 1)) {
        status = begin_now(client, request, claim);
        int64_t now_ms = thread_now_ms();
        if (claim->outcome != FIRN_IN_PROGRESS || now_ms >= until_ms) {
            break;
        }
        thread_sleep_until(MIN(now_ms + pause_ms, until_ms));
    }
    return status;
}

static firn_status call_as_owner(firn_client *client, struct exchange exchange)
{
    exchange.has_effect = true;
    firn_status status = client_call(client, &exchange);
    envelope_free_response(exchange.response);
    return status;
}

firn_status firn_extend(firn_client *client, const firn_request *request, const firn_claim *claim)
{
    Firn__V1__ExtendRequest extend = FIRN__V1__EXTEND_REQUEST__INIT;
    extend.scope = retries_field(request->scope);
    extend.request_id = retries_field(request->id);
    extend.owner = retries_field(claim->owner);
    if (request->claim_ms) {
        extend.claim_case = FIRN__V1__EXTEND_REQUEST__CLAIM_CLAIM_MS;
        extend.claim_ms = request->claim_ms;
    }
    return call_as_owner(
        client, (struct exchange){"Requests.Extend", &extend.base,
                                  .response_type = &firn__v1__extend_response__descriptor});
}

firn_status firn_abort(firn_client *client, const firn_request *request, const firn_claim *claim)
{
    Firn__V1__AbortRequest undo = FIRN__V1__ABORT_REQUEST__INIT;
    undo.scope = retries_field(request->scope);
    undo.request_id = retries_field(request->id);
    undo.owner = retries_field(claim->owner);
    return call_as_owner(client,
                         (struct exchange){"Requests.Abort", &undo.base,
                                           .response_type = &firn__v1__abort_response__descriptor});
}

firn_status firn_complete(firn_client *client, const firn_request *request, const firn_claim *claim,
                          const void *response, size_t size)
{
    if (!response && size > 0) {
        return FAIL(FIRN_INVALID_ARGUMENT, "the response of %zu bytes is NULL", size);
    }
    firn_status status = check_response_size(size);
    if (status) {
        return status;
    }
    Firn__V1__CompleteRequest complete = FIRN__V1__COMPLETE_REQUEST__INIT;
    complete.scope = retries_field(request->scope);
    complete.request_id = retries_field(request->id);
    complete.owner = retries_field(claim->owner);
    complete.response = (ProtobufCBinaryData){size, (uint8_t *)response};
    return call_as_owner(
        client, (struct exchange){"Requests.Complete", &complete.base,
                                  .response_type = &firn__v1__complete_response__descriptor});
}

firn_status firn_inspect(firn_client *client, const char *scope, const char *id,
                         firn_record *record)
{
    Firn__V1__InspectRequest inspect = FIRN__V1__INSPECT_REQUEST__INIT;
    inspect.scope = retries_field(scope);
    inspect.request_id = retries_field(id);
    struct exchange exchange = {.method = "Requests.Inspect",
                                .request = &inspect.base,
                                .response_type = &firn__v1__inspect_response__descriptor,
                                .impatient = true};
    *record = (firn_record){};
    firn_status status = client_call(client, &exchange);
    if (status) {
        return status;
    }
    const Firn__V1__InspectResponse *answer = exchange.response;
    record->attempt = answer->attempt;
    record->claim_ms = answer->claim_ms;
    record->expires_in_ms = answer->expires_in_ms;
    record->response_size = answer->response_bytes;
    bool completed = strcmp(answer->state, "completed") == 0;
    status = retries_read_outcome(completed ? firn_outcome_name(FIRN_REPLAY) : answer->state,
                                  &record->outcome);
    envelope_free_response(exchange.response);
    return status;
}

firn_status firn_request_id(firn_client *client, const char *scope, char *out, size_t size)
{
    Firn__V1__IssueIdsRequest issue = FIRN__V1__ISSUE_IDS_REQUEST__INIT;
    issue.scope = retries_field(scope);
    struct exchange exchange = {.method = "Requests.IssueIds",
                                .request = &issue.base,
                                .response_type = &firn__v1__issue_ids_response__descriptor};
    firn_status status = client_call(client, &exchange);
    if (status) {
        return status;
    }
    const Firn__V1__IssueIdsResponse *answer = exchange.response;
    if (answer->n_request_ids != 1) {
        status = FAIL(FIRN_INTERNAL, "the daemon's reply holds no request ID");
    } else if (!memccpy(out, answer->request_ids[0], '\0', size)) {
        status = FAIL(FIRN_INVALID_ARGUMENT, "the ID needs a buffer of %zu bytes, not %zu",
                      strlen(answer->request_ids[0]) + 1, size);
    }
    envelope_free_response(exchange.response);
    return status;
}
