/* Keeps store.h honest: runs each simulated script call through the shipped Lua on a real Redis as
 * well, and fails the run if the answers differ.
 *
 * The real hash is only ever written by the Lua. A copy is kept after each write, so that Redis can
 * follow the simulation to whichever older state a rollback or a replica brings back. TIME and INFO
 * are answered from the simulation, and a replica's digest is its number. */
#pragma once

#include <stdint.h>

#include "run.h"
#include "store.h"

struct mirror_step {
    int64_t version_before, version_after;
    int64_t cursor_before;
};

/* Starts a private redis-server, found on PATH, or ends the process. */
struct mirror *mirror_open();
void mirror_close(struct mirror *mirror);

void mirror_check(struct mirror *mirror, struct run *run, struct mirror_step step,
                  const struct script_call *call, const struct lease_reply *modelled);
