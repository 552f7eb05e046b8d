#include "command.h"

#include "firn/v1/counters.pb-c.h"
#include "firn/v1/daemon.pb-c.h"
#include "firn/v1/retries.pb-c.h"

#define RPC(name, in, out, ...)                                                                    \
    .run = remote_run, .rpc = {.method = (name),                                                   \
                               .request = &firn__v1__##in##__descriptor,                           \
                               .response = &firn__v1__##out##__descriptor,                         \
                               __VA_ARGS__}

#define REQUEST (WITH(SCOPE) | WITH(ID))
#define OWNED (REQUEST | WITH(OWNER))

/* clang-format off */
const struct command commands[] = {
    {"next", "[KIND]", "print new IDs, one a line: snowflake, time, business, uuid7...",
     0, 1, WITH(COUNT) | WITH(USER), .run = next_run},
    {"decode", "[ID...]", "say when and where IDs were issued; without one, read lines",
     0, SIZE_MAX, WITH(KIND), .run = decode_run},
    {"span", "FROM [TO]", "print the lowest and highest Snowflake ID of a time span",
     1, 2, .run = span_run},
    {"status", "", "show the state of each listed daemon", .run = status_run},
    {"slots", "", "show which daemon holds which slot",
     RPC("Daemon.ListSlots", list_slots_request, list_slots_response)},
    {"bench", "[KIND]", "measure how fast libfirn draws IDs, which it uses up",
     0, 1, WITH(USER) | WITH(THREADS) | WITH(WARM_UP) | WITH(DURATION), .run = bench_run,
     .cached = true},

    {"counter create", "NAME", "create a named counter; draw from it with next NAME",
     1, 1, WITH(START) | WITH(STEP) | WITH(RESTART) | WITH(UNCACHED) | WITH(TEMPLATE),
     RPC("Counters.Create", create_counter_request, counter, {"name"}, .has_effect = true)},
    {"counter raise", "NAME FLOOR", "make its numbers go on above FLOOR", 2, 2,
     RPC("Counters.Raise", raise_counter_request, counter, {"name", "floor"}, .has_effect = true)},
    {"counter show", "NAME", "show a counter", 1, 1,
     RPC("Counters.Get", get_counter_request, counter, {"name"})},
    {"counter list", "", "show every counter", 0, 0,
     RPC("Counters.List", list_counters_request, list_counters_response)},

    {"once", "-- COMMAND...", "run a command once for a request ID, and replay it to retries",
     1, SIZE_MAX, REQUEST | WITH(FINGERPRINT) | WITH(CLAIM) | WITH(WAIT) | WITH(TAKEOVER), REQUEST,
     .run = once_run, .failure_code = EXIT_ONCE_FAILED},
    {"request begin", "", "claim a request",
     0, 0, REQUEST | WITH(FINGERPRINT) | WITH(CLAIM) | WITH(TAKEOVER), REQUEST | WITH(FINGERPRINT),
     RPC("Requests.Begin", begin_request, begin_response, {}, "owner", true)},
    {"request complete", "RESPONSE", "store its response; - reads it from standard input",
     1, 1, OWNED, OWNED,
     RPC("Requests.Complete", complete_request, complete_response, {"response"}, nullptr, true)},
    {"request abort", "", "give up a claim, with nothing done", 0, 0, OWNED, OWNED,
     RPC("Requests.Abort", abort_request, abort_response, .has_effect = true)},
    {"request extend", "", "make a claim last longer", 0, 0, OWNED | WITH(CLAIM), OWNED,
     RPC("Requests.Extend", extend_request, extend_response, .has_effect = true)},
    {"request show", "", "show a request's record", 0, 0, REQUEST, REQUEST,
     RPC("Requests.Inspect", inspect_request, inspect_response)},
    {"request id", "", "print signed request IDs",
     0, 0, WITH(SCOPE) | WITH(COUNT), WITH(SCOPE),
     RPC("Requests.IssueIds", issue_ids_request, issue_ids_response)},

    {"bucket take", "POLICY KEY", "take tokens from a key's bucket",
     2, 2, WITH(COST) | WITH(REQUEST_ID),
     RPC("Buckets.Take", take_request, take_response, {"policy", "key"}, "request_id", true)},
    {"bucket show", "POLICY KEY", "show its tokens and limits", 2, 2,
     RPC("Buckets.Get", get_bucket_request, bucket, {"policy", "key"})},
    {"bucket adjust", "POLICY KEY", "give one key its own limits for a while",
     2, 2, WITH(CAPACITY) | WITH(REFILL) | WITH(QUOTA) | WITH(PERIOD) | WITH(LIFETIME), WITH(PERIOD),
     RPC("Buckets.Adjust", adjust_bucket_request, bucket, {"policy", "key"}, nullptr, true)},
    {"bucket restore", "POLICY KEY", "put it back under its policy", 2, 2,
     RPC("Buckets.Restore", restore_bucket_request, bucket, {"policy", "key"}, nullptr, true)},

    {"state create", "MACHINE ID", "start an entity in its machine's initial state",
     2, 2, WITH(REQUEST_ID),
     RPC("States.Create", create_state_request, state_change, {"machine", "id"}, "request_id", true)},
    {"state show", "MACHINE ID", "show its state and version", 2, 2,
     RPC("States.Get", get_state_request, state, {"machine", "id"})},
    {"state move", "MACHINE ID FROM TO", "make a transition",
     4, 4, WITH(IF_VERSION) | WITH(REQUEST_ID),
     RPC("States.Transition", transition_request, state_change, {"machine", "id", "from", "to"},
      "request_id", true)},
    {},
};
/* clang-format on */
