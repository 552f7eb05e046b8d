/* What the keeper asks of Redis and what it gets back, as plain data. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum {
    LEASE_HORIZON_MS = 2000, /* these two as in prelude.lua */
    LEASE_MARGIN_MS = 1000,
    LEASE_MAX_SLOTS = 1024,                /* that one daemon holds */
    LEASE_MAX_CLOCK_DIFFERENCE_MS = 10000, /* beyond which the scripts refuse */
    LEASE_RUN_ID_BYTES = 41,
    LEASE_REPLICA_NAMES_BYTES = 129,
};

/* The last time that a primary was seen with all the replicas it is known to have. */
struct replica_sighting {
    int count;
    int64_t seen_ms;
    char run_id[LEASE_RUN_ID_BYTES];       /* the primary's; "-" where INFO is blocked */
    char names[LEASE_REPLICA_NAMES_BYTES]; /* for the scripts, which alone read them */
};

/* One slot under lease. */
struct holding {
    int slot;
    uint64_t owner;
    int64_t from_ms;
    int64_t renewed_until_ms; /* from the last renewal, which may not have passed the fence */
    int64_t usable_until_ms;  /* 0 until the lease may be used */
    bool starts_over;         /* the next renewal moves `from_ms` */
};

enum lease_action {
    LEASE_SLEEP,
    LEASE_ACQUIRE, /* the three scripts */
    LEASE_RENEW,
    LEASE_BLOCK,
    LEASE_ASK_SENTINELS,
    LEASE_WAIT,
    LEASE_REDIAL, /* has no reply */
};

struct lease_request {
    enum lease_action action;

    int64_t wake_boot_ms; /* SLEEP */

    /* Every script. */
    int64_t estimate_ms; /* cluster time, or the wall clock while that is unknown */
    int64_t wall_ms;
    struct replica_sighting remembered;
    int acknowledged; /* by the last WAIT; stands in for INFO where that is blocked */
    bool forgive;     /* the missing replicas, if this is still the remembered primary */

    uint64_t owner;     /* ACQUIRE */
    int needed, wanted; /* ACQUIRE: slots to take in any case, and at most */

    const struct holding *holdings; /* RENEW: all of them. BLOCK: one */
    int holding_count;
    bool count_free; /* RENEW */

    uint64_t connection; /* WAIT */
    int replicas;
    int64_t timeout_ms;
};

struct lease_reply {
    /* If not nullptr there was no answer, or the script refused and wrote nothing. */
    const struct error *error;
    uint64_t connection;

    /* Every script. */
    int64_t now_ms; /* with a refusal too, if that is for the clock */
    struct replica_sighting replicas;

    int free_slots; /* ACQUIRE, RENEW: in the pool; -1 if not counted */
    /* ACQUIRE: `from`, then the slots. RENEW: each holding's `until`, or 0 if it is lost.
     * BLOCK: the first number, or 0 without a live lease. ASK_SENTINELS: the epoch.
     * WAIT: the replicas that acknowledged. */
    const int64_t *values;
    int value_count;
};
