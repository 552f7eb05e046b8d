/* The route table: the path and the methods by which HTTP reaches each RPC. Pure. */
#pragma once

#include <stddef.h>

#include "transport/http/mapping.h"

enum route_flags {
    ROUTE_GET = 1 << 0,          /* every route takes POST; this one takes GET too */
    ROUTE_LINES = 1 << 1,        /* its response opens with a list, which text/plain prints */
    ROUTE_STATUS_PAGE = 1 << 2,  /* the status page calls it, so auth.open_status opens it */
    ROUTE_IGNORES_USER = 1 << 3, /* like any kind with no {user}, though its RPC lacks the field */
};

struct route {
    const char *path; /* may end in a request field's name in braces, which takes the rest */
    const char *service, *method;
    unsigned flags;
};

extern const struct route route_table[];
extern const size_t route_count;

/* The first that matches, or nullptr. Fills in what the path and the route add to `input`. */
const struct route *routes_find(const char *path, struct mapping_input *input);
