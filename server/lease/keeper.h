/* Decides what to ask of Redis next, and which of its answers may be used.
 *
 * A lease is a range of milliseconds on one slot. Redis never grants beyond 2 s from its clock, and
 * a new lease starts 3 s from it, so ranges cannot overlap even if Redis has forgotten the older
 * one. The keeper's part is to use a range only once Redis's clock has reached its start, and only
 * as far as a renewal that passed the fence. It never gives a slot back: it stops renewing it.
 *
 * A pure state machine with one exchange under way at a time: call keeper_next, carry out the
 * request, and pass the result to keeper_reply. SLEEP and REDIAL have no result. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "ids/allocator.h"
#include "lease/cluster_time.h"
#include "lease/exchange.h"
#include "lease/fence.h"

enum {
    KEEPER_RENEWAL_MS = 250
};

struct keeper_options {
    const struct layout *layout;
    int min_slots, max_slots;
    bool has_sentinels;
};

/* What the keeper needs to know of the world for one decision. */
struct keeper_input {
    int64_t boot_ms, wall_ms;
    uint64_t random;
    double ids_per_second;
    bool block_wanted;
};

/* Others may read the first group of fields. */
struct keeper {
    struct holding *holdings; /* oldest first */
    int holding_count;
    struct cluster_time time;
    int free_slots;       /* in the pool; -1 until counted */
    int64_t lost_count;   /* slots whose lease has been lost, ever */
    struct error problem; /* why leases are not being extended; STATUS_OK if they are */
    /* Redis's clock minus the wall clock, if the last reply refused it; otherwise 0. */
    int64_t refused_difference_ms;

    struct keeper_options options;
    struct fence fence;
    uint64_t generation;
    struct lease_request asked;
    enum lease_action unchecked; /* the script whose grant awaits the fence, or LEASE_SLEEP */
    bool just_renewed;
    bool blocks_allowed; /* the last grant passed the fence, and the oldest lease has started */
    int64_t sent_boot_ms, renew_boot_ms, acquire_boot_ms, count_boot_ms, shrink_boot_ms;
    int64_t script_boot_ms; /* when the last script that answered was sent */
    int64_t gap_boot_ms;    /* the next grant must pass the fence before this */
    int peak_wanted;        /* since the last shrink */
};

/* `holdings` is the caller's storage for max_slots of them. */
void keeper_init(struct keeper *keeper, const struct keeper_options *options,
                 struct holding *holdings);

/* The request is valid until the next call of either function. */
const struct lease_request *keeper_next(struct keeper *keeper, const struct keeper_input *input);

/* True if the block from the last LEASE_BLOCK has now passed the fence and may be used. */
bool keeper_reply(struct keeper *keeper, int64_t boot_ms, const struct lease_reply *reply);

/* Hands the allocator every range that may be used. Call it after each reply. */
void keeper_supply(const struct keeper *keeper, struct allocator *allocator);
