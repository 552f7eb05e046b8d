/* Keeps a daemon from using what an old primary grants.
 *
 * With Sentinel, a majority must name the same primary and epoch before an acquire, and again after
 * each grant. Without it, every replica that the primary is known to have must acknowledge the
 * grant: then none of them had been promoted yet. If some are missing, nothing is used until they
 * are back, or until the same ones have been missing for ROLL_PATIENCE_MS and the primary's name
 * still leads to it.
 *
 * Pure. The keeper drives it, and drops its leases whenever `generation` changes. */
#pragma once

#include <stdint.h>

#include "lease/exchange.h"
#include "redis/roll.h"

struct fence {
    bool has_sentinels;
    uint64_t generation; /* grows when the primary may have changed in a way no script can see */
    uint64_t connection; /* of the last reply */

    int64_t epoch;
    bool just_confirmed; /* by the Sentinels, with no script run since */
    bool stale;          /* the hash's record of replicas */

    struct replica_sighting replicas;
    bool has_had_replicas; /* and no Sentinels */
    int acknowledged;
    int64_t waited_boot_ms; /* when WAIT last answered */
    int64_t census_boot_ms; /* when to look for more replicas, where INFO is blocked */
    bool falling_short, redialled;
    int64_t short_since_boot_ms;
};

/* Fills `request` and returns true if something must happen before the next script. */
bool fence_prepare(struct fence *fence, int64_t boot_ms, bool acquiring,
                   struct lease_request *request);

/* Adds the fence's arguments to a script's request. */
void fence_annotate(const struct fence *fence, struct lease_request *request);

/* Takes in a script's reply. False if it came from a primary that cannot be vouched for. */
bool fence_observe(struct fence *fence, const struct lease_reply *reply);

/* Fills `request` and returns true if the last script's grant must be checked before it is used. */
bool fence_check(struct fence *fence, int64_t boot_ms, struct lease_request *request);

/* Takes in the answer to a request that the fence made. True if the primary has passed. */
bool fence_settle(struct fence *fence, int64_t boot_ms, const struct lease_reply *reply,
                  struct error *error);
