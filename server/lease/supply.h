/* The daemon's Snowflake IDs and its cluster time. The lease thread keeps them topped up, and any
 * thread may draw on them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "ids/allocator.h"
#include "lease/keeper.h"

struct supply;

/* What one caller has been given so far. A zeroed one is empty. */
struct snowflakes {
    struct id_run *runs;
    size_t run_count, run_capacity;
    uint32_t count;
    struct allocator_stock stock; /* what the last take left */
};

struct supply_status {
    bool ready;
    struct error problem; /* why it is not ready, or why leases are not being extended */
    struct allocator_stock stock;
    int64_t lag_left_ms; /* how much more it may lag before it refuses */
    double ids_per_second;
    int64_t clock_difference_ms; /* Redis's clock minus the wall clock */
    int free_slots;              /* in the pool; -1 until counted */
    size_t slot_count;
    uint32_t slots[LEASE_MAX_SLOTS]; /* under a live lease */
};

/* `layout` must outlive the result. */
struct supply *supply_create(const struct layout *layout, int max_slots, int64_t max_lag_ms);
void supply_destroy(struct supply *supply);

/* Takes over what the keeper knows. */
void supply_update(struct supply *supply, const struct keeper *keeper);

/* Fails until Redis has first answered. */
bool supply_time(struct supply *supply, int64_t *now_ms, struct error *error);

/* Adds to `taken` until it holds `count` IDs or the clock allows no more for now. Fails, taking
 * none, if the reserve is all there is and would not bring it to `least`. */
bool supply_take(struct supply *supply, uint32_t least, uint32_t count, struct arena *arena,
                 struct snowflakes *taken, struct error *error);

/* Whether an ID can be issued; if not, why. */
bool supply_ready(struct supply *supply, struct error *why);

double supply_ids_per_second(struct supply *supply);
void supply_status(struct supply *supply, struct supply_status *status);
