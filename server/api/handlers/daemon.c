#include "api/handlers/daemon.h"

#include <stdlib.h>
#include <sys/param.h>

#include <firn/v1/daemon.pb-c.h>

#include "api/api.h"
#include "base/clock.h"
#include "issue/issuer.h"
#include "lease/directory.h"

static int compare_slots(const void *a, const void *b)
{
    return (int)*(const uint32_t *)a - (int)*(const uint32_t *)b;
}

static Firn__V1__KindStatus *describe_kind(struct call *call, const struct kind *kind,
                                           const struct supply_status *supply)
{
    struct kind_status status = issuer_status(api_features(call->api)->issuer, kind, supply);
    Firn__V1__KindStatus *message = call_message(call, &firn__v1__kind_status__descriptor);
    message->name = (char *)kind->name;
    message->template_ = (char *)template_pattern(kind->template);
    message->issued = status.issued;
    message->rate = status.ids_per_second;
    message->reserve = status.reserve;
    message->reserve_seconds = status.reserve_seconds;
    return message;
}

void handle_daemon_get_status(struct call *call)
{
    const struct features *features = api_features(call->api);
    const struct lease_site *site = leases_site(features->leases);
    struct supply_status *supply = arena_alloc(&call->arena, sizeof *supply);
    supply_status(leases_supply(features->leases), supply);
    qsort(supply->slots, supply->slot_count, sizeof *supply->slots, compare_slots);

    Firn__V1__GetStatusResponse *response = call_message(call, call->rpc->response);
    response->instance = (char *)site->instance;
    response->version = FIRN_VERSION;
    response->redis_namespace = (char *)features->settings->namespace;
    response->ready = api_ready(call->api, &supply->problem);
    response->problem = supply->problem.status == STATUS_OK ? "" : supply->problem.message;
    response->slots = supply->slots;
    response->n_slots = supply->slot_count;
    response->lag_ms = (uint32_t)MIN(supply->stock.lag_ms, UINT32_MAX);
    response->clock_difference_ms = supply->clock_difference_ms;
    response->layout = (char *)site->layout_text;
    response->timezone = (char *)calendar_zone();
    response->time_field_ends = arena_alloc(&call->arena, CALENDAR_TEXT_BYTES);
    calendar_format(layout_end_ms(site->layout), response->time_field_ends);
    response->uptime_seconds = (uint64_t)(clock_boot_ms() - features->started_ms) / 1000;
    response->n_kinds = features->kinds->count;
    response->kinds = arena_alloc(&call->arena, response->n_kinds * sizeof *response->kinds);
    for (size_t i = 0; i < response->n_kinds; i++) {
        response->kinds[i] = describe_kind(call, &features->kinds->items[i], supply);
    }
    call_reply(call, &response->base);
}

static void on_holders(struct directory_query *query, const struct error *error)
{
    struct call *call = query->context;
    if (error) {
        call_fail(call, error);
        return;
    }
    const struct layout *layout = api_features(call->api)->kinds->rules.layout;
    Firn__V1__ListSlotsResponse *response = call_message(call, call->rpc->response);
    response->first_slot = (uint32_t)layout->first_slot;
    response->last_slot = (uint32_t)layout->last_slot;
    response->n_holders = query->holder_count;
    response->holders = arena_alloc(&call->arena, query->holder_count * sizeof *response->holders);
    for (size_t i = 0; i < query->holder_count; i++) {
        const struct slot_holder *holder = &query->holders[i];
        Firn__V1__SlotHolder *message = call_message(call, &firn__v1__slot_holder__descriptor);
        message->slot = (uint32_t)holder->slot;
        message->datacenter = (uint32_t)layout_datacenter(layout, holder->slot);
        message->worker = (uint32_t)layout_worker(layout, holder->slot);
        message->instance = (char *)holder->instance;
        message->from_unix_ms = holder->from_ms;
        message->until_unix_ms = holder->until_ms;
        response->holders[i] = message;
    }
    call_reply(call, &response->base);
}

void handle_daemon_list_slots(struct call *call)
{
    struct directory_query *query = arena_alloc(&call->arena, sizeof *query);
    *query = (struct directory_query){
        .arena = &call->arena,
        .deadline_ms = call->deadline_ms,
        .done = on_holders,
        .context = call,
    };
    directory_list(api_features(call->api)->directory, query);
}
