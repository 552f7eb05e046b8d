/* Completed records, by their Redis key, within a budget of bytes. The least recently used goes
 * first. Time is an argument. One thread at a time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "wire/text.h"

struct replay {
    struct text fingerprint, response;
};

struct replay_cache;

/* With a budget of 0 it keeps nothing. */
struct replay_cache *replay_cache_create(size_t budget_bytes);
void replay_cache_destroy(struct replay_cache *cache);

/* Copies the record, in place of any under that key. One that would take more than a sixteenth of
 * the budget is left out, so that it cannot push out many others. */
void replay_cache_put(struct replay_cache *cache, struct text key, struct replay replay,
                      int64_t expires_ms);

/* Finds a record that expires after `now_ms`. Its text lasts until the next call on the cache. */
bool replay_cache_get(struct replay_cache *cache, struct text key, int64_t now_ms,
                      struct replay *replay);

/* What the records take, with their bookkeeping. */
size_t replay_cache_bytes(const struct replay_cache *cache);
