/* A model of the lease hash and of the Lua scripts in server/lease that change it. It follows them
 * step by step, and mirror.h checks that it does. */
#pragma once

#include <stdint.h>

#include "lease/exchange.h"
#include "lease/scripts.h"

enum {
    STORE_MAX_SLOTS = 8,
    STORE_DATES = 8,
    STORE_MAX_VALUES = 1 + STORE_MAX_SLOTS,
};

struct store {
    struct stored_lease {
        int64_t until_ms, from_ms;
        uint64_t owner;
        int replid;
    } leases[STORE_MAX_SLOTS];
    struct replica_sighting replicas;
    int64_t days[STORE_DATES];
    int64_t cursor;

    /* No script sees these. */
    int64_t version;     /* numbers the last write among all of the run's; 0 while empty */
    int64_t written_ms;  /* the latest clock reading among its writes */
    uint64_t seen_links; /* the replica links that some script has been able to count */
};

/* What TIME and INFO tell a script. Where INFO is blocked, only the time is not 0. */
struct server_facts {
    int64_t now_ms;
    int replid, run_id;
    int64_t uptime_s;
    bool has_replicated;
    int replica_count;
    struct listed_replica {
        int server;
        int64_t lag_s;
    } replicas[2];
};

struct script_call {
    int pool_size;
    const struct lease_request *request;
    const struct block_request *block;
    struct server_facts facts;
};

/* `values` has room for STORE_MAX_VALUES, and the reply points to it. */
struct lease_reply store_run(struct store *store, const struct script_call *call, int64_t *values);

/* A run ID or replication ID as the scripts spell it. */
void store_spell_id(int id, char text[LEASE_RUN_ID_BYTES]);
