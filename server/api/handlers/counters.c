#include "api/handlers/counters.h"

#include <sys/param.h>

#include <firn/v1/counters.pb-c.h>

#include "api/api.h"
#include "counters/period.h"
#include "issue/kinds.h"
#include "lease/leases.h"

struct counter_query *counter_query_for(struct call *call, const char *name,
                                        void (*done)(struct store_query *, const struct error *))
{
    struct store_query model = {.name = name,
                                .arena = &call->arena,
                                .deadline_ms = call->deadline_ms,
                                .done = done,
                                .context = call};
    struct supply *supply = leases_supply(api_features(call->api)->leases);
    struct counter_query *query = counters_new_query(model, supply, &call->error);
    if (!query) {
        call_fail(call, &call->error);
    }
    return query;
}

static Firn__V1__Counter *describe(struct call *call, const struct counter_record *record)
{
    Firn__V1__Counter *counter = call_message(call, &firn__v1__counter__descriptor);
    counter->name = (char *)record->name;
    counter->start = record->start;
    counter->step = (uint32_t)record->step;
    counter->restart = (char *)period_restart_name(record->restart);
    counter->uncached = record->uncached;
    counter->template_ = (char *)record->pattern;
    counter->next = record->next;
    return counter;
}

static void on_counter(struct store_query *query, const struct error *error)
{
    struct call *call = query->context;
    if (error) {
        call_fail(call, error);
    } else {
        call_reply(call, &describe(call, query->records)->base);
    }
}

/* As counter_query_for, with a name as the caller gave it. */
static struct counter_query *query_about(struct call *call, const char *given)
{
    const char *name = kinds_read_name(text_of(given), &call->arena, &call->error);
    if (!name) {
        call_fail(call, &call->error);
        return nullptr;
    }
    return counter_query_for(call, name, on_counter);
}

void handle_counters_create(struct call *call)
{
    const Firn__V1__CreateCounterRequest *request = call->request;
    const struct features *features = api_features(call->api);
    struct counter_query *query = query_about(call, request->name);
    if (!query) {
        return;
    }
    struct counter_record wanted = {
        .name = query->query.name,
        .start = request->first_case ? request->start : 1,
        .step = MAX(request->step, 1),
        .uncached = request->uncached,
        .pattern = arena_string(&call->arena, text_trim(text_of(request->template_))),
    };
    struct text restart = text_trim(text_of(request->restart));
    if (restart.size > 0 && !period_parse_restart(restart, &wanted.restart)) {
        call_refuse(call, STATUS_INVALID_ARGUMENT,
                    "restart must be never, daily, monthly or yearly");
    } else if (kinds_find(features->kinds, wanted.name)) {
        call_refuse(call, STATUS_ALREADY_EXISTS,
                    "\"%s\" is already a kind of ID; give the counter another name", wanted.name);
    } else {
        counters_create(features->counters, wanted, query);
    }
}

void handle_counters_raise(struct call *call)
{
    const Firn__V1__RaiseCounterRequest *request = call->request;
    struct counter_query *query = query_about(call, request->name);
    if (query) {
        counters_raise(api_features(call->api)->counters, request->floor, query);
    }
}

void handle_counters_get(struct call *call)
{
    const Firn__V1__GetCounterRequest *request = call->request;
    struct counter_query *query = query_about(call, request->name);
    if (query) {
        store_get(counters_store(api_features(call->api)->counters), &query->query);
    }
}

static void on_list(struct store_query *query, const struct error *error)
{
    struct call *call = query->context;
    if (error) {
        call_fail(call, error);
        return;
    }
    Firn__V1__ListCountersResponse *response = call_message(call, call->rpc->response);
    response->n_counters = query->record_count;
    response->counters =
        arena_alloc(&call->arena, query->record_count * sizeof *response->counters);
    for (size_t i = 0; i < query->record_count; i++) {
        response->counters[i] = describe(call, &query->records[i]);
    }
    call_reply(call, &response->base);
}

void handle_counters_list(struct call *call)
{
    struct counter_query *query = counter_query_for(call, nullptr, on_list);
    if (query) {
        store_get(counters_store(api_features(call->api)->counters), &query->query);
    }
}
