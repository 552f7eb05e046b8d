/* The paths that are not RPCs: the probes, the metrics and the status page. On the I/O loop. */
#pragma once

#include "api/api.h"
#include "transport/http/answer.h"

enum page_kind {
    PAGE_PROBE,
    PAGE_METRICS,
    PAGE_STATUS,
};

struct page {
    const char *path;
    enum page_kind kind;
    void (*fill)(struct answer *answer, struct api *api);
};

/* nullptr if there is none. */
const struct page *pages_find(const char *path);
