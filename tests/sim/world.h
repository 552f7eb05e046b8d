/* One run: a setup drawn from the seed, a storm of faults, and then calm, in which every daemon
 * that can have a slot must come back to work. */
#pragma once

#include <stdint.h>

#include "daemon.h"
#include "ledger.h"
#include "run.h"
#include "servers.h"

enum {
    MAX_DAEMONS = 4
};

struct world {
    struct run run;
    struct servers servers;
    struct daemon daemons[MAX_DAEMONS];
    int daemon_count;
    struct ledger ledger;
};

/* Returns what went wrong, or nullptr. `world` is only storage, and may be used again. */
const char *world_run(struct world *world, uint64_t seed, struct run_options options,
                      struct tally *tally);
