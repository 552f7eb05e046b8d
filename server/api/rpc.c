#include "api/rpc.h"

#include <string.h>

#include <firn/v1/counters.pb-c.h>
#include <firn/v1/daemon.pb-c.h>
#include <firn/v1/ids.pb-c.h>
#include <firn/v1/retries.pb-c.h>

#include "api/handlers/buckets.h"
#include "api/handlers/counters.h"
#include "api/handlers/daemon.h"
#include "api/handlers/decode.h"
#include "api/handlers/ids.h"
#include "api/handlers/requests.h"
#include "api/handlers/states.h"
#include "base/memory.h"

#define TYPE(name) (&firn__v1__##name##__descriptor)
#define PAIR(name) TYPE(name##_request), TYPE(name##_response)
#define USE PERMISSION_USE
#define ADMIN PERMISSION_ADMIN
#define ANY_THREAD true
#define ON_LOOP false

/* clang-format off */
const struct rpc rpc_table[] = {
    {"Ids", "NextSnowflakes", PAIR(next_snowflakes), handle_ids_next_snowflakes, USE, ANY_THREAD},
    {"Ids", "NextIds", PAIR(next_ids), handle_ids_next_ids, USE, ANY_THREAD},
    {"Ids", "NextSnowflakeRuns", PAIR(next_snowflake_runs), handle_ids_next_snowflake_runs, USE, ANY_THREAD},
    {"Ids", "NextTextRuns", PAIR(next_text_runs), handle_ids_next_text_runs, USE, ANY_THREAD},
    {"Ids", "Decode", PAIR(decode), handle_ids_decode, USE, ON_LOOP},
    {"Ids", "GetSpan", PAIR(get_span), handle_ids_get_span, USE, ANY_THREAD},

    {"Requests", "Begin", PAIR(begin), handle_requests_begin, USE, ON_LOOP},
    {"Requests", "Complete", PAIR(complete), handle_requests_complete, USE, ON_LOOP},
    {"Requests", "Abort", PAIR(abort), handle_requests_abort, USE, ON_LOOP},
    {"Requests", "Extend", PAIR(extend), handle_requests_extend, USE, ON_LOOP},
    {"Requests", "Inspect", PAIR(inspect), handle_requests_inspect, USE, ON_LOOP},
    {"Requests", "Batch", PAIR(batch), handle_requests_batch, USE, ON_LOOP},
    {"Requests", "IssueIds", PAIR(issue_ids), handle_requests_issue_ids, USE, ON_LOOP},

    {"Buckets", "Take", PAIR(take), handle_buckets_take, USE, ON_LOOP},
    {"Buckets", "Get", TYPE(get_bucket_request), TYPE(bucket), handle_buckets_get, USE, ON_LOOP},
    {"Buckets", "Adjust", TYPE(adjust_bucket_request), TYPE(bucket), handle_buckets_adjust, ADMIN, ON_LOOP},
    {"Buckets", "Restore", TYPE(restore_bucket_request), TYPE(bucket), handle_buckets_restore, ADMIN, ON_LOOP},

    {"States", "Create", TYPE(create_state_request), TYPE(state_change), handle_states_create, USE, ON_LOOP},
    {"States", "Get", TYPE(get_state_request), TYPE(state), handle_states_get, USE, ON_LOOP},
    {"States", "Transition", TYPE(transition_request), TYPE(state_change), handle_states_transition, USE, ON_LOOP},

    {"Counters", "Create", TYPE(create_counter_request), TYPE(counter), handle_counters_create, ADMIN, ON_LOOP},
    {"Counters", "Raise", TYPE(raise_counter_request), TYPE(counter), handle_counters_raise, ADMIN, ON_LOOP},
    {"Counters", "Get", TYPE(get_counter_request), TYPE(counter), handle_counters_get, USE, ON_LOOP},
    {"Counters", "List", PAIR(list_counters), handle_counters_list, USE, ON_LOOP},

    {"Daemon", "GetStatus", PAIR(get_status), handle_daemon_get_status, USE, ON_LOOP},
    {"Daemon", "ListSlots", PAIR(list_slots), handle_daemon_list_slots, USE, ON_LOOP},
};
/* clang-format on */

const size_t rpc_count = COUNT_OF(rpc_table);
static_assert(COUNT_OF(rpc_table) <= RPC_MAX_COUNT, "raise RPC_MAX_COUNT");

static bool is_named(const char *name, struct text text)
{
    return text.size > 0 && name[0] == text.data[0] && strlen(name) == text.size &&
           memcmp(name, text.data, text.size) == 0;
}

const struct rpc *rpc_find(struct text service, struct text method)
{
    for (const struct rpc *rpc = rpc_table; rpc < rpc_table + rpc_count; rpc++) {
        if (is_named(rpc->method, method) && is_named(rpc->service, service)) {
            return rpc;
        }
    }
    return nullptr;
}
