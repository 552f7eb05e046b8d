#include "api/api.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "api/record.h"
#include "api/stage.h"
#include "base/memory.h"
#include "lease/leases.h"
#include "observe/metrics.h"
#include "wire/limits.h"

enum phase {
    PHASE_SERVING,
    PHASE_DRAINING,
    PHASE_REFUSING,
};

struct api {
    struct features features;
    atomic_int phase;
    atomic_bool deaf;
    atomic_int open_calls; /* dispatched, and not yet handed back */
    atomic_size_t open_bytes;
};

struct api *api_create(const struct features *features)
{
    struct api *api = memory_zeroed(sizeof *api);
    api->features = *features;
    return api;
}

void api_destroy(struct api *api)
{
    free(api);
}

const struct features *api_features(const struct api *api)
{
    return &api->features;
}

bool api_admit(struct call *call, struct text service, struct text method, struct text token)
{
    call->rpc = rpc_find(service, method);
    if (call->caller.permission == PERMISSION_NONE &&
        !auth_identify(call->api->features.auth, token, &call->arena, &call->caller,
                       &call->error)) {
        return false;
    }
    if (!call->rpc) {
        return error_set(&call->error, STATUS_UNIMPLEMENTED, "unknown method \"%.*s%s%.*s\"",
                         (int)MIN(service.size, LIMIT_NAME_BYTES), service.data,
                         service.size && method.size ? "." : "",
                         (int)MIN(method.size, LIMIT_NAME_BYTES), method.data);
    }
    return call->caller.permission >= call->rpc->permission ||
           error_set(&call->error, STATUS_PERMISSION_DENIED,
                     "%s.%s needs a token with the admin permission", call->rpc->service,
                     call->rpc->method);
}

static bool refuse_draining(struct error *error)
{
    return error_set(error, STATUS_UNAVAILABLE, "this daemon is draining; call another");
}

static bool charge(struct api *api, struct call *call)
{
    if (call->arena.heap_bytes <= API_SMALL_CALL_BYTES) {
        return true;
    }
    call->charged_bytes = call->arena.heap_bytes;
    return atomic_fetch_add(&api->open_bytes, call->charged_bytes) < API_MAX_WAITING_BYTES ||
           error_set(&call->error, STATUS_RESOURCE_EXHAUSTED,
                     "too many large requests are already waiting");
}

/* A call counts as open before the phase is read, so none can slip past api_idle. */
static bool open_call(struct api *api, struct call *call)
{
    int others = atomic_fetch_add(&api->open_calls, 1);
    enum phase phase = api->phase;
    if (phase == PHASE_REFUSING || (phase == PHASE_DRAINING && call->transport == TRANSPORT_NNG &&
                                    strcmp(call->rpc->service, "Daemon") != 0)) {
        return refuse_draining(&call->error);
    }
    if (!charge(api, call)) {
        return false;
    }
    /* IDs have a limit of their own, so that they flow however many calls wait for Redis. */
    return call->rpc->any_thread || others < API_MAX_WAITING_CALLS ||
           error_set(&call->error, STATUS_RESOURCE_EXHAUSTED, "%d calls are already waiting",
                     API_MAX_WAITING_CALLS);
}

static void run_handler(void *context)
{
    struct call *call = context;
    call->rpc->handle(call);
}

bool api_dispatch(struct call *call)
{
    struct api *api = call->api;
    if (open_call(api, call)) {
        if (call->rpc->any_thread) {
            run_handler(call);
        } else {
            call->task = (struct loop_task){.run = run_handler, .context = call};
            loop_call(api->features.loop, &call->task);
        }
        int running = CALL_RUNNING;
        if (atomic_compare_exchange_strong(&call->stage, &running, CALL_WAITING)) {
            return false;
        }
    }
    api_release(api, call->charged_bytes);
    return true;
}

void api_release(struct api *api, size_t charged_bytes)
{
    if (charged_bytes > 0) {
        atomic_fetch_sub(&api->open_bytes, charged_bytes);
    }
    atomic_fetch_sub(&api->open_calls, 1);
}

bool api_ready(struct api *api, struct error *why)
{
    if (api->phase != PHASE_SERVING) {
        return refuse_draining(why);
    }
    if (api->deaf) {
        return error_set(why, STATUS_UNAVAILABLE, "an nng listener has stopped answering");
    }
    return supply_ready(leases_supply(api->features.leases), why);
}

void api_set_listening(struct api *api, bool listening)
{
    api->deaf = !listening;
}

void api_write_metrics(struct api *api, struct evbuffer *out)
{
    struct error ignored;
    record_gauges(&api->features, api_ready(api, &ignored));
    metrics_write(out);
}

void api_drain(struct api *api)
{
    api->phase = PHASE_DRAINING;
}

void api_refuse(struct api *api)
{
    api->phase = PHASE_REFUSING;
}

bool api_idle(const struct api *api)
{
    return api->open_calls == 0;
}
