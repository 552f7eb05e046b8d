/* Serves draws of every kind from the daemon's Snowflake supply and counters.
 *
 * A draw is tried at once, on the caller's thread. Only one that has to wait, or that names a
 * counter, moves to the I/O loop. */
#pragma once

#include <stdint.h>

#include "counters/counters.h"
#include "issue/draw.h"
#include "issue/kinds.h"
#include "lease/leases.h"

struct issuer;

struct kind_status {
    uint64_t issued, reserve;
    double ids_per_second;
    double reserve_seconds; /* at most a day */
};

/* The arguments must outlive the result. */
struct issuer *issuer_create(struct loop *loop, const struct kinds *kinds, struct leases *leases,
                             struct counters *counters, int64_t min_block);

/* No draw may be waiting, and the lease thread must have stopped. */
void issuer_destroy(struct issuer *issuer);

/* Any thread. Calls `done` once: before it returns, or later on the I/O loop. */
void issuer_draw(struct issuer *issuer, struct draw *draw);

/* On the I/O loop. */
struct kind_status issuer_status(struct issuer *issuer, const struct kind *kind,
                                 const struct supply_status *supply);
