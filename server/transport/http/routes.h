/* The route table: the path and the methods by which HTTP reaches each RPC. Pure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "transport/http/mapping.h"

enum route_flags {
    ROUTE_GET = 1 << 0,         /* every route takes POST; this one takes GET too */
    ROUTE_LINES = 1 << 1,       /* its response opens with a list, which text/plain prints */
    ROUTE_STATUS_PAGE = 1 << 2, /* the status page calls it, so auth.open_status opens it */
};

struct route {
    const char *path; /* may end in a request field's name in braces, which takes the rest */
    const char *service, *method;
    unsigned flags;
};

extern const struct route route_table[];
extern const size_t route_count;

/* NULL if there is none. Sets the path's field in `input`, where the route has one. */
const struct route *routes_find(const char *path, struct mapping_input *input);
