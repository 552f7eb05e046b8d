/* The States service. Each handler runs on the I/O loop. */
#pragma once

#include "api/call.h"

void handle_states_create(struct call *call);
void handle_states_get(struct call *call);
void handle_states_transition(struct call *call);
