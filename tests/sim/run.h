/* What every part of one simulated run shares: its time, its dice, its setup and its verdict. */
#pragma once

#include <stdint.h>

#include "dice.h"
#include "ids/layout.h"

#define RUN_START_MS INT64_C(1800000000000)
#define NEVER INT64_MAX

enum topology {
    TOPOLOGY_SINGLE,
    TOPOLOGY_REPLICAS, /* found by a name, which moves after a failover */
    TOPOLOGY_SENTINEL,
};

/* What Firn does not promise to survive. A run keeps within each bound unless it is lifted. */
enum bound {
    BOUND_CLOCK = 1 << 0,
    BOUND_NAME = 1 << 1,
    BOUND_UNSEEN = 1 << 2,
    BOUND_STAND_IN = 1 << 3,
    BOUND_RESTORE = 1 << 4,
};

struct run_options {
    unsigned lifted_bounds;
    bool trace;
    struct mirror *mirror; /* or nullptr */
};

/* Totals, which show that the runs did real work. */
struct tally {
    int64_t steps, simulated_ms, faults, scripts, ids, blocks;
    int64_t regranted_blocks;    /* that only {code} kept apart from earlier ones */
    int64_t old_primary_scripts; /* run by a primary after another had taken its place */
};

struct run {
    struct run_options options;
    struct tally *tally;
    struct dice dice;
    int64_t now_ms; /* true time, which no simulated clock has to show */

    struct layout layout;
    enum topology topology;
    bool info_blocked;

    char failure[256]; /* the first; empty if none */
};

static inline bool run_keeps(const struct run *run, enum bound bound)
{
    return !(run->options.lifted_bounds & bound);
}

[[gnu::format(printf, 2, 3)]]
void run_fail(struct run *run, const char *format, ...);
[[gnu::format(printf, 2, 3)]]
void run_print(const struct run *run, const char *format, ...);

#define TRACE(run, ...) ((run)->options.trace ? run_print(run, __VA_ARGS__) : (void)0)

/* A length of time, likely to be close to one that the protocol cares about. */
int64_t run_duration(struct run *run);
