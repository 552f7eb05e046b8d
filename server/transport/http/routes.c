#include "transport/http/routes.h"

#include <string.h>

#include "base/memory.h"

const struct route route_table[] = {
    /* In JSON the two answers are alike, and numbers are quicker to write. */
    {"/v1/ids/snowflake", "Ids", "NextSnowflakes", ROUTE_GET | ROUTE_LINES | ROUTE_IGNORES_USER},
    {"/v1/ids/{kind}", "Ids", "NextIds", ROUTE_GET | ROUTE_LINES},
    {"/v1/runs/snowflakes", "Ids", "NextSnowflakeRuns", ROUTE_GET},
    {"/v1/runs/text/{kind}", "Ids", "NextTextRuns", ROUTE_GET},
    {"/v1/decode/{id}", "Ids", "Decode", ROUTE_GET | ROUTE_STATUS_PAGE},
    {"/v1/span", "Ids", "GetSpan", ROUTE_GET},

    {"/v1/requests/begin", "Requests", "Begin", 0},
    {"/v1/requests/complete", "Requests", "Complete", 0},
    {"/v1/requests/abort", "Requests", "Abort", 0},
    {"/v1/requests/extend", "Requests", "Extend", 0},
    {"/v1/requests/inspect", "Requests", "Inspect", ROUTE_GET},
    {"/v1/requests/batch", "Requests", "Batch", 0},
    {"/v1/requests/ids", "Requests", "IssueIds", ROUTE_LINES},

    {"/v1/buckets/take", "Buckets", "Take", 0},
    {"/v1/buckets/get", "Buckets", "Get", ROUTE_GET},
    {"/v1/buckets/adjust", "Buckets", "Adjust", 0},
    {"/v1/buckets/restore", "Buckets", "Restore", 0},

    {"/v1/states/create", "States", "Create", 0},
    {"/v1/states/get", "States", "Get", ROUTE_GET},
    {"/v1/states/transition", "States", "Transition", 0},

    {"/v1/counters/create", "Counters", "Create", 0},
    {"/v1/counters/raise", "Counters", "Raise", 0},
    {"/v1/counters/get", "Counters", "Get", ROUTE_GET},
    {"/v1/counters/list", "Counters", "List", ROUTE_GET},

    {"/v1/status", "Daemon", "GetStatus", ROUTE_GET | ROUTE_STATUS_PAGE},
    {"/v1/slots", "Daemon", "ListSlots", ROUTE_GET | ROUTE_STATUS_PAGE},
};

const size_t route_count = COUNT_OF(route_table);

const struct route *routes_find(const char *path, struct mapping_input *input)
{
    for (const struct route *route = route_table; route < route_table + route_count; route++) {
        const char *field = strchr(route->path, '{');
        if (!field) {
            if (strcmp(path, route->path) == 0) {
                input->ignored_field = route->flags & ROUTE_IGNORES_USER ? "user" : nullptr;
                return route;
            }
        } else if (strncmp(path, route->path, (size_t)(field - route->path)) == 0) {
            input->path_field = (struct text){field + 1, strlen(field) - 2};
            input->path_value = text_of(path + (field - route->path));
            return route;
        }
    }
    return nullptr;
}
