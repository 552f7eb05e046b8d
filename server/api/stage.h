/* What api.c and call.c know of each other. A dispatcher and a handler on another thread settle,
 * by one atomic step, which of them tells the transport that a call has ended. */
#pragma once

#include <stddef.h>

struct api;

enum call_stage {
    CALL_RUNNING, /* the dispatcher has yet to return, and will see it if the call ends */
    CALL_WAITING, /* the dispatcher has returned, so the end goes through on_end */
    CALL_ENDED,
};

/* A call that had to wait has been handed back to its transport. */
void api_release(struct api *api, size_t charged_bytes);
