/* Everything that can go wrong in a run. */
#pragma once

#include <stdint.h>

#include "world.h"

/* A run draws on a few kinds of fault only. That makes a rare series of them far likelier than if
 * every run had them all. */
struct fault_plan {
    uint32_t kinds; /* a bit for each */
    int count;      /* of bursts */
    int64_t longest_gap_ms;
    bool hungry;
};

struct fault_plan faults_plan(struct run *run);
void faults_strike(struct world *world, const struct fault_plan *plan);
