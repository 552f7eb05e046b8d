/* The paths that are not RPCs: the probes, the metrics and the status page. On the I/O loop. */
#pragma once

#include "api/api.h"

struct evhttp_request;

enum page_kind {
    PAGE_PROBE,
    PAGE_METRICS,
    PAGE_STATUS,
};

struct page {
    const char *path;
    enum page_kind kind;
    /* Fills the request's output and returns the status code, like the functions of answer.h. */
    int (*answer)(struct evhttp_request *request, struct api *api);
};

/* NULL if there is none. */
const struct page *pages_find(const char *path);
