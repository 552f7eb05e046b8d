/* What the handlers of the three retry tools share. */
#pragma once

#include "api/call.h"
#include "retries/retries.h"
#include "retries/tool.h"

const struct retries *jobs_tools(const struct call *call);

/* A job within the call's arena and deadline. Its context is the call. */
struct job jobs_for(struct call *call, void (*done)(struct job *job, const struct error *error));

/* The request's own ID or, if it has none, the one from the call's header. */
struct text jobs_request_id(const struct call *call, const char *own);
