/* firn_state_create, firn_state_get and firn_state_transition. */
#include <stdio.h>

#include "firn/v1/retries.pb-c.h"
#include "retries.h"

/* `id_field` is the request_id of `request`. */
static firn_status change(firn_client *client, const char *method, const ProtobufCMessage *request,
                          char **id_field, const char *request_id, firn_state *state)
{
    struct exchange exchange = {.method = method,
                                .request = request,
                                .response_type = &firn__v1__state_change__descriptor,
                                .impatient = true,
                                .has_effect = true};
    char token[RETRIES_TOKEN_SIZE];
    firn_status status = retries_choose_id(id_field, request_id, token);
    status = status ? status : client_call(client, &exchange);
    bool is_callers_id = *id_field != token;
    *id_field = nullptr;
    /* Only now, since the caller's `from` may point into `state`. */
    *state = (firn_state){};
    if (status) {
        return status;
    }
    const Firn__V1__StateChange *answer = exchange.response;
    state->replayed = answer->replayed && is_callers_id;
    state->version = answer->version;
    snprintf(state->name, sizeof state->name, "%s", answer->state);
    status = retries_read_outcome(answer->outcome, &state->outcome);
    envelope_free_response(exchange.response);
    return status;
}

firn_status firn_state_create(firn_client *client, const char *machine, const char *id,
                              const char *request_id, firn_state *state)
{
    Firn__V1__CreateStateRequest create = FIRN__V1__CREATE_STATE_REQUEST__INIT;
    create.machine = retries_field(machine);
    create.id = retries_field(id);
    return change(client, "States.Create", &create.base, &create.request_id, request_id, state);
}

firn_status firn_state_transition(firn_client *client, const firn_transition *transition,
                                  firn_state *state)
{
    Firn__V1__TransitionRequest move = FIRN__V1__TRANSITION_REQUEST__INIT;
    move.machine = retries_field(transition->machine);
    move.id = retries_field(transition->id);
    move.from = retries_field(transition->from);
    move.to = retries_field(transition->to);
    if (transition->version) {
        move.expected_case = FIRN__V1__TRANSITION_REQUEST__EXPECTED_VERSION;
        move.version = transition->version;
    }
    return change(client, "States.Transition", &move.base, &move.request_id, transition->request_id,
                  state);
}

firn_status firn_state_get(firn_client *client, const char *machine, const char *id,
                           firn_state *state)
{
    Firn__V1__GetStateRequest get = FIRN__V1__GET_STATE_REQUEST__INIT;
    get.machine = retries_field(machine);
    get.id = retries_field(id);
    struct exchange exchange = {.method = "States.Get",
                                .request = &get.base,
                                .response_type = &firn__v1__state__descriptor,
                                .impatient = true};
    *state = (firn_state){};
    firn_status status = client_call(client, &exchange);
    if (!status) {
        const Firn__V1__State *answer = exchange.response;
        state->outcome = FIRN_EXISTS;
        state->version = answer->version;
        snprintf(state->name, sizeof state->name, "%s", answer->state);
        envelope_free_response(exchange.response);
    }
    return status;
}
