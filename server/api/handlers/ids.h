/* The RPCs of the Ids service that issue IDs. */
#pragma once

#include "api/call.h"

void handle_ids_next_snowflakes(struct call *call);
void handle_ids_next_ids(struct call *call);
void handle_ids_next_snowflake_runs(struct call *call);
void handle_ids_next_text_runs(struct call *call);
