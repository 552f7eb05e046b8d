/* What the API tells the metrics and the log. */
#pragma once

#include "api/api.h"
#include "api/call.h"

/* Any thread. Counts and logs a call that has ended. */
void record_call(const struct call *call);

/* On the I/O loop. Brings the gauges up to date. */
void record_gauges(const struct features *features, bool ready);
