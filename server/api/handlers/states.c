#include "api/handlers/states.h"

#include <firn/v1/retries.pb-c.h>

#include "api/handlers/jobs.h"
#include "retries/states.h"

static const ProtobufCMessage *description(struct call *call, const struct state_answer *answer)
{
    Firn__V1__State *state = call_message(call, &firn__v1__state__descriptor);
    state->state = (char *)answer->state;
    state->version = answer->version;
    state->expires_in_ms = answer->expires_in_ms;
    return &state->base;
}

static const ProtobufCMessage *change_of(struct call *call, const struct state_answer *answer)
{
    Firn__V1__StateChange *change = call_message(call, &firn__v1__state_change__descriptor);
    change->outcome = (char *)answer->outcome;
    change->state = (char *)answer->state;
    change->version = answer->version;
    change->replayed = answer->replayed;
    return &change->base;
}

static void on_done(struct job *job, const struct error *error)
{
    struct call *call = job->context;
    const struct state_operation *operation = (struct state_operation *)job;
    if (error) {
        call_fail(call, error);
    } else if (operation->action == STATE_GET) {
        call_reply(call, description(call, &operation->answer));
    } else {
        call_reply(call, change_of(call, &operation->answer));
    }
}

static struct state_operation *prepare(struct call *call, enum state_action action,
                                       const char *machine, const char *id)
{
    struct state_operation *operation = arena_alloc(&call->arena, sizeof *operation);
    *operation = (struct state_operation){
        .job = jobs_for(call, on_done),
        .action = action,
        .machine = text_of(machine),
        .id = text_of(id),
    };
    return operation;
}

void handle_states_create(struct call *call)
{
    const Firn__V1__CreateStateRequest *request = call->request;
    struct state_operation *operation = prepare(call, STATE_CREATE, request->machine, request->id);
    operation->request_id = jobs_request_id(call, request->request_id);
    states_run(jobs_tools(call)->states, operation);
}

void handle_states_get(struct call *call)
{
    const Firn__V1__GetStateRequest *request = call->request;
    states_run(jobs_tools(call)->states, prepare(call, STATE_GET, request->machine, request->id));
}

void handle_states_transition(struct call *call)
{
    const Firn__V1__TransitionRequest *request = call->request;
    struct state_operation *operation =
        prepare(call, STATE_TRANSITION, request->machine, request->id);
    operation->from = text_of(request->from);
    operation->to = text_of(request->to);
    operation->version = (struct optional){request->expected_case != 0, request->version};
    operation->request_id = jobs_request_id(call, request->request_id);
    states_run(jobs_tools(call)->states, operation);
}
