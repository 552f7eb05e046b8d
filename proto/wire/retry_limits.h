/* The limits of the request guard, the token buckets and the state machines. */
#pragma once

#include <stdint.h>

enum {
    LIMIT_SCOPE_BYTES = 128,
    LIMIT_KEY_BYTES = 255, /* a request ID, a fingerprint, a bucket's key or an entity's ID */
    LIMIT_OWNER_BYTES = 128,
    LIMIT_RESPONSE_BYTES = 256 << 10,   /* one stored response */
    LIMIT_BATCH_OPERATIONS = 1000,      /* also signed request IDs in one call */
    LIMIT_BATCH_REPLAY_BYTES = 3 << 20, /* shared equally by a batch's operations */
    LIMIT_CLAIM_MS = 24 * 3600 * 1000,
};

#define LIMIT_TOKENS INT64_C(1000000000000)               /* a capacity, refill, quota or cost */
#define LIMIT_PERIOD_MS (INT64_C(366) * 24 * 3600 * 1000) /* also an adjustment's lifetime */
