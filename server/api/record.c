#include "api/record.h"

#include <stdio.h>

#include "base/clock.h"
#include "issue/issuer.h"
#include "observe/log.h"
#include "observe/metrics.h"

enum {
    METHOD_NAME_BYTES = 64
};

static const char *const transport_names[TRANSPORT_COUNT] = {"nng", "http", "grpc"};

/* Series are looked up on first use. The last row is for calls that name no known method. */
static struct method_series {
    _Atomic(struct series *) requests[TRANSPORT_COUNT][STATUS_COUNT];
    _Atomic(struct series *) duration;
} methods[RPC_MAX_COUNT + 1];

static void name_method(const struct rpc *rpc, char name[METHOD_NAME_BYTES])
{
    snprintf(name, METHOD_NAME_BYTES, "%s%s%s", rpc ? rpc->service : "unknown", rpc ? "." : "",
             rpc ? rpc->method : "");
}

static void count_call(const struct call *call, enum status status, int64_t duration_us)
{
    struct method_series *series = &methods[call->rpc ? call->rpc - rpc_table : RPC_MAX_COUNT];
    _Atomic(struct series *) *requests = &series->requests[call->transport][status];
    if (!*requests) {
        char method[METHOD_NAME_BYTES];
        name_method(call->rpc, method);
        series->duration = metrics_series(METRIC_REQUEST_DURATION, method);
        *requests = metrics_series(METRIC_REQUESTS, transport_names[call->transport], method,
                                   status_name(status));
    }
    series_add(*requests, 1);
    series_observe_us(series->duration, duration_us);
}

/* Most failures are the caller's to see, or have a cause that is logged where it arises. */
static bool deserves_warning(const struct call *call, enum status status)
{
    return status == STATUS_INTERNAL || status == STATUS_UNKNOWN ||
           status == STATUS_UNAUTHENTICATED || status == STATUS_PERMISSION_DENIED ||
           (status != STATUS_OK && *call->trace_id);
}

void record_call(const struct call *call)
{
    enum status status = call->error.status;
    if (!call->response && status == STATUS_OK) {
        return; /* its connection went away before it was whole */
    }
    int64_t duration_us = clock_boot_us() - call->started_us;
    count_call(call, status, duration_us);

    enum log_level level = deserves_warning(call, status) ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG;
    if (log_enabled(level)) {
        char method[METHOD_NAME_BYTES];
        name_method(call->rpc, method);
        LOG_AT(level, status == STATUS_OK ? "call answered" : "call failed",
               LOG_TEXT("transport", transport_names[call->transport]), LOG_TEXT("method", method),
               LOG_TEXT("status", status_name(status)),
               LOG_TEXT("cause", status == STATUS_OK ? "" : call->error.message),
               LOG_NUMBER("duration_us", duration_us), LOG_TEXT("trace_id", call->trace_id));
    }
}

void record_gauges(const struct features *features, bool ready)
{
    const struct kinds *kinds = features->kinds;
    const struct layout *layout = kinds->rules.layout;
    struct supply_status supply;
    supply_status(leases_supply(features->leases), &supply);
    series_set(metrics_series(METRIC_BUILD_INFO, FIRN_VERSION), 1);
    series_set(metrics_series(METRIC_READY), ready);
    series_set(metrics_series(METRIC_SLOTS_HELD), (double)supply.slot_count);
    series_set(metrics_series(METRIC_POOL_SLOTS), layout_pool_size(layout));
    if (supply.free_slots >= 0) {
        series_set(metrics_series(METRIC_POOL_FREE_SLOTS), supply.free_slots);
    }
    series_set(metrics_series(METRIC_LAG), (double)supply.stock.lag_ms / 1000);
    series_set(metrics_series(METRIC_CLOCK_DIFFERENCE), (double)supply.clock_difference_ms / 1000);
    series_set(metrics_series(METRIC_TIME_FIELD_END), (double)layout_end_ms(layout) / 1000);
    for (const struct kind *kind = kinds->items; kind < kinds->items + kinds->count; kind++) {
        struct kind_status status = issuer_status(features->issuer, kind, &supply);
        series_set(metrics_series(METRIC_RESERVE_IDS, kind->name), (double)status.reserve);
        series_set(metrics_series(METRIC_RESERVE_SECONDS, kind->name), status.reserve_seconds);
    }
}
