/* The named counters that this daemon serves. On the I/O loop.
 *
 * What it knows of a counter is at most COUNTER_FRESH_MS old, so a new floor or a lost counter is
 * noticed within that time. Only while Redis cannot be asked does it go on with older knowledge. */
#pragma once

#include <stdint.h>

#include "counters/sequence.h"
#include "counters/store.h"
#include "ids/template.h"
#include "lease/supply.h"

enum {
    COUNTER_FRESH_MS = 1000
};

struct counters;

/* It lasts as long as its `struct counters`. */
struct counter {
    struct counter_record record; /* as it was when first seen */
    struct template *template;
    struct sequence *sequence; /* nullptr if it is uncached */
};

/* `found` is set before the `done` of `query` is called. */
struct counter_query {
    struct store_query query;
    struct counter *found;

    /* This module's own. */
    struct counters *counters;
    struct store_query inner;
    int64_t sent_boot_ms;
};

struct counters_options {
    struct counter_store store;
    struct template_rules rules;
    int64_t min_block;
};

struct counters *counters_open(const struct counters_options *options);

/* The Redis clients must have been closed. */
void counters_close(struct counters *counters);

/* A copy of `model`, in its arena, about today by the supply's time. nullptr while that is unknown.
 */
struct counter_query *counters_new_query(struct store_query model, struct supply *supply,
                                         struct error *error);

/* These may call `done` before they return. */

/* `wanted.pattern` may be empty, for the default. */
void counters_create(struct counters *counters, struct counter_record wanted,
                     struct counter_query *query);
void counters_raise(struct counters *counters, int64_t floor, struct counter_query *query);

/* Sets `found` alone, and asks Redis only if it must. */
void counters_find(struct counters *counters, struct counter_query *query);

/* Takes exactly `count` numbers of the counter that was `found`, straight from Redis. */
void counters_take(struct counters *counters, int64_t count, struct counter_query *query);

const struct counter_store *counters_store(const struct counters *counters);
