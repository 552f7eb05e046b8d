/* The Daemon service. */
#pragma once

#include "api/call.h"

void handle_daemon_get_status(struct call *call);
void handle_daemon_list_slots(struct call *call);
