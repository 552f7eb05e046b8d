/* The keeper's requests as Redis scripts, and their replies as plain data. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "ids/layout.h"
#include "lease/exchange.h"
#include "redis/redis.h"

/* Where a daemon's leases live, and what it says of itself there. */
struct lease_site {
    const struct layout *layout;
    const char *hash_key, *cursor_key, *history_key;
    const char *layout_text, *timezone_text;
    const char *instance;
};

/* Numbers wanted from a daily counter. Dates are yyyymmdd. */
struct block_request {
    const char *template;
    int64_t date, oldest_date; /* counters of dates before the second are deleted */
    int64_t count;
    int64_t highest_seen;
};

/* The time zone must have been set. The strings go in `arena`. */
struct lease_site lease_site_of(const char *namespace, const char *instance,
                                const struct layout *layout, struct arena *arena);

/* `block` is read only for LEASE_BLOCK. The words go in `arena`; the deadline is left unset. */
struct redis_request lease_script_request(const struct lease_site *site,
                                          const struct lease_request *request,
                                          const struct block_request *block, struct arena *arena);

/* Reads the answer to any request. What the reply points to goes in `arena`. A namespace that has
 * another layout or time zone gives STATUS_ALREADY_EXISTS. */
struct lease_reply lease_script_reply(const struct lease_request *request,
                                      const struct redis_result *result, struct arena *arena);
