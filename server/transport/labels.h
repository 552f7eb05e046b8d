/* The headers with which an HTTP or gRPC caller names its call. */
#pragma once

#include "api/call.h"

/* Each is nullptr if it was not sent. */
struct labels {
    const char *traceparent, *request_id, *idempotency_key;
};

/* Gives the call its trace ID and its idempotency key. X-Request-ID stands in for either. */
void labels_apply(const struct labels *labels, struct call *call);
