/* Asks the Sentinels where the primary is.
 *
 * One Sentinel may be cut off with an old primary, so only a majority of those listed is believed.
 * A failover needs a majority too, and each raises the config-epoch. */
#pragma once

#include <stdint.h>

#include "redis/access.h"

struct sentinels;

struct sentinel_verdict {
    struct redis_endpoint primary;
    int64_t epoch;
};

/* Called once, on the loop, as soon as a majority agrees or cannot. One argument is nullptr. */
typedef void sentinels_done(const struct sentinel_verdict *verdict, const struct error *error,
                            void *context);

struct sentinels *sentinels_open(const struct access *access);

/* Fails every open question. Takes nullptr. */
void sentinels_close(struct sentinels *sentinels);

/* Only answers given after this call count. */
void sentinels_ask(struct sentinels *sentinels, sentinels_done *done, void *context);
