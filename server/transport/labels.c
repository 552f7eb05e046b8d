#include "transport/labels.h"

void labels_apply(const struct labels *labels, struct call *call)
{
    const char *trace = labels->traceparent ? labels->traceparent : labels->request_id;
    if (trace) {
        call_set_trace(call, text_of(trace));
    }
    const char *key = labels->idempotency_key ? labels->idempotency_key : labels->request_id;
    if (key) {
        call->idempotency_key = arena_string(&call->arena, text_of(key));
    }
}
