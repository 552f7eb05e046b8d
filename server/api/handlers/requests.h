/* The Requests service. Each handler runs on the I/O loop. */
#pragma once

#include "api/call.h"

void handle_requests_begin(struct call *call);
void handle_requests_complete(struct call *call);
void handle_requests_abort(struct call *call);
void handle_requests_extend(struct call *call);
void handle_requests_inspect(struct call *call);
void handle_requests_batch(struct call *call);
void handle_requests_issue_ids(struct call *call);
