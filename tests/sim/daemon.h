/* A simulated firnd: the shipped keeper and allocator, with a made-up network and made-up callers
 * around them. It plays the part of the lease loop, one exchange at a time. */
#pragma once

#include <stdint.h>

#include "lease/keeper.h"
#include "ledger.h"
#include "run.h"
#include "serving.h"

enum {
    DAEMON_MAX_SLOTS = 3
};

/* A request on its way to Redis, and then its answer on the way back. */
struct exchange {
    struct connection connection;
    struct lease_request request;
    struct holding holdings[DAEMON_MAX_SLOTS];
    struct block_request block;
    struct hearsay hearsay;

    struct lease_reply reply;
    int64_t values[STORE_MAX_VALUES];
};

/* Everything that a crash wipes out. */
struct process {
    int serial;
    struct keeper keeper;
    struct holding holdings[DAEMON_MAX_SLOTS];
    struct allocator allocator;
    struct slot_range ranges[2 * DAEMON_MAX_SLOTS];

    struct connection connection;
    struct hearsay hearsay;
    struct block block;
    int64_t highest_seen[STORE_DATES];
    int64_t last_id, last_time_ms;
    int64_t renewed_ms, granted_ms; /* when a range last grew, and a block last came */
};

enum phase {
    PHASE_STARTING,
    PHASE_DECIDING,
    PHASE_ARRIVING, /* at Redis */
    PHASE_WAITING,  /* in WAIT */
    PHASE_RECEIVING,
};

struct daemon {
    int number;
    struct run *run;
    struct servers *servers;
    struct ledger *ledger;

    struct process process;
    enum phase phase;
    int64_t phase_ms;
    struct exchange exchange;
    struct exchange straggler; /* given up on, but still on its way */
    int64_t straggler_ms;

    /* What faults set. */
    int64_t paused_until_ms, slow_until_ms, cut_until_ms[MAX_SERVERS];
    int64_t wall_skew_ms, boot_skew_ms;
    int64_t hungry_until_ms; /* for daily blocks */
    double ids_per_second;
};

void daemon_crash(struct daemon *daemon, int64_t for_ms);

int64_t daemon_next_ms(const struct daemon *daemon);
void daemon_step(struct daemon *daemon);
