/* Reads the lease hash for others than the keeper. On the I/O loop. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "ids/layout.h"
#include "lease/scripts.h"
#include "redis/redis.h"

struct lease_directory {
    const struct lease_site *site;
    struct redis *redis;
};

struct slot_holder {
    int slot;
    int64_t from_ms, until_ms;
    const char *instance;
};

/* The caller fills in the first group of fields, and keeps the query alive until `done`. */
struct directory_query {
    struct arena *arena; /* receives the answer */
    int64_t deadline_ms;
    void (*done)(struct directory_query *query, const struct error *error /* or nullptr */);
    void *context;

    struct slot_holder *holders;
    size_t holder_count;
    bool in_use; /* some daemon has set the namespace's layout and time zone */
};

/* The live leases of this daemon's pool. */
void directory_list(const struct lease_directory *directory, struct directory_query *query);

/* The lease that an ID was issued under, or none if it has left the history. */
void directory_trace(const struct lease_directory *directory, struct snowflake id,
                     struct directory_query *query);

/* Sets `in_use`, or fails as an acquire would if the namespace has another layout or time zone. */
void directory_compare(const struct lease_directory *directory, struct directory_query *query);

/* What the namespace's keepers have seen of its primary's replicas. */
struct redis_witness directory_witness(const struct lease_directory *directory);
