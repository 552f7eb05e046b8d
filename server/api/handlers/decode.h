/* The RPCs of the Ids service that read IDs. */
#pragma once

#include "api/call.h"

void handle_ids_decode(struct call *call);
void handle_ids_get_span(struct call *call);
