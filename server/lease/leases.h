/* Runs the keeper on a thread and a Redis connection of its own, so that no load on the daemon can
 * hold up a renewal. */
#pragma once

#include <stdint.h>
#include <sys/queue.h>

#include "base/error.h"
#include "base/loop.h"
#include "config/settings.h"
#include "ids/layout.h"
#include "lease/scripts.h"
#include "lease/supply.h"

struct leases;

/* Called on the lease thread, at most once, if the namespace turns this daemon away before it was
 * ever ready. Trying again would not help. */
typedef void leases_refused(const struct error *why, void *context);

/* The caller keeps an order alive until `done`, which is called once, on the lease thread. */
struct block_order {
    struct block_request request;
    /* `error` is nullptr if the block was granted. */
    void (*done)(struct block_order *order, const struct error *error);
    void *context;
    int64_t first, granted_ms;

    /* The lease thread's own. */
    struct leases *leases;
    struct loop_task task;
    STAILQ_ENTRY(block_order) link;
};

bool leases_check_settings(const struct settings *settings, const struct layout *layout,
                           struct error *error);

/* The arguments must outlive the result. The time zone must have been set. */
struct leases *leases_open(const struct settings *settings, const struct layout *layout,
                           leases_refused *refused, void *context, struct error *error);
void leases_start(struct leases *leases);

/* Ends the thread. Orders that are still open are dropped. */
void leases_stop(struct leases *leases);
void leases_close(struct leases *leases);

/* The rest may be called from any thread. */

struct supply *leases_supply(const struct leases *leases);
const struct lease_site *leases_site(const struct leases *leases);

/* An order waits for a new lease to come into force, and fails while Redis is in trouble. */
void leases_order_block(struct leases *leases, struct block_order *order);
