/* Safe retries: the request guard, the token buckets and the state machines.
 *
 * Each operation runs whole inside a Lua script, on Redis's clock, and checks everything before
 * its first write. Everything in this folder belongs to the I/O loop. */
#pragma once

#include "base/error.h"
#include "config/settings.h"
#include "redis/redis.h"

struct retries {
    struct signer *signer;
    struct guard *guard;
    struct buckets *buckets;
    struct states *states;
};

/* Fails on settings that cannot work together. The arguments must outlive every operation. */
struct retries *retries_open(const struct settings *settings, struct redis *plain,
                             struct redis *durable, struct error *error);

/* Reads the signing keys again. On failure the old ones stay. */
bool retries_reload(struct retries *retries, struct error *error);

/* After both Redis clients are closed. Takes nullptr too. */
void retries_close(struct retries *retries);
