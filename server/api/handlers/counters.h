/* The Counters service. */
#pragma once

#include "api/call.h"
#include "counters/counters.h"

void handle_counters_create(struct call *call);
void handle_counters_raise(struct call *call);
void handle_counters_get(struct call *call);
void handle_counters_list(struct call *call);

/* A query about the counter `name`, from kinds_read_name, or about all if that is nullptr. Its
 * context is the call. If there can be none, the result is nullptr and the call has ended. */
struct counter_query *counter_query_for(struct call *call, const char *name,
                                        void (*done)(struct store_query *, const struct error *));
