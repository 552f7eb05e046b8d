/* firn_take. */
#include "firn/v1/retries.pb-c.h"
#include "retries.h"

firn_status firn_take(firn_client *client, const char *policy, const char *key, int64_t cost,
                      const char *request_id, firn_allowance *allowance)
{
    Firn__V1__TakeRequest take = FIRN__V1__TAKE_REQUEST__INIT;
    take.policy = retries_field(policy);
    take.key = retries_field(key);
    take.price_case = FIRN__V1__TAKE_REQUEST__PRICE_COST;
    take.cost = cost;
    struct exchange exchange = {.method = "Buckets.Take",
                                .request = &take.base,
                                .response_type = &firn__v1__take_response__descriptor,
                                .impatient = true,
                                .has_effect = true};
    *allowance = (firn_allowance){};
    char token[RETRIES_TOKEN_SIZE];
    firn_status status = retries_choose_id(&take.request_id, request_id, token);
    status = status ? status : client_call(client, &exchange);
    if (status) {
        return status;
    }
    const Firn__V1__TakeResponse *answer = exchange.response;
    allowance->replayed = answer->replayed && take.request_id != token;
    allowance->remaining = answer->remaining;
    allowance->limit = answer->limit;
    allowance->retry_after_ms = answer->retry_after_ms;
    status = retries_read_outcome(answer->outcome, &allowance->outcome);
    envelope_free_response(exchange.response);
    return status;
}
