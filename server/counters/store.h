/* Named counters as Redis holds them. On the I/O loop.
 *
 * Whatever changes a counter goes through the durable client. Reading does not, so that on any
 * Redis an unknown name is simply not found. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "counters/sequence.h"
#include "ids/calendar.h"
#include "ids/template.h"
#include "redis/redis.h"

#define COUNTER_MAX_NUMBER ((INT64_C(1) << 53) - 1)

enum {
    COUNTER_MAX_COUNTERS = 4096
};

struct counter_store {
    const char *key;
    struct redis *plain, *durable;
};

struct counter_record {
    const char *name;
    int64_t created_us; /* tells it from an earlier counter of that name */
    int64_t start, step;
    enum restart restart;
    bool uncached;
    const char *pattern;
    int64_t next, floor; /* in the current period; the floor is -1 until it is raised */
    struct block taken;  /* by store_take */
};

/* The caller fills in the first group of fields, and keeps the query alive until `done`. */
struct store_query {
    const char *name;
    struct day day;      /* chooses the current period */
    struct arena *arena; /* receives the answer */
    int64_t deadline_ms;
    void (*done)(struct store_query *query, const struct error *error /* or nullptr */);
    void *context;

    struct counter_record *records; /* exactly one, if the query has a name */
    size_t record_count;
};

/* The key of the one hash that holds a namespace's counters. */
const char *store_key(const char *namespace, struct arena *arena);

void store_create(const struct counter_store *store, const struct counter_record *wanted,
                  struct store_query *query);
void store_raise(const struct counter_store *store, int64_t floor, struct store_query *query);

/* With no name, it gets them all. */
void store_get(const struct counter_store *store, struct store_query *query);

/* Takes from `least` to `most` numbers, all above `highest_seen`. STATUS_ABORTED means that the
 * counter is no longer the one created at `created_us`. */
void store_take(const struct counter_store *store, int64_t created_us, int64_t least, int64_t most,
                int64_t highest_seen, struct store_query *query);
