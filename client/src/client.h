/* What a firn_client is made of. */
#pragma once

#include "cache.h"
#include "exchange.h"
#include "failure.h"
#include "firn.h"
#include "fork.h"
#include "settings.h"

/* The part that belongs to one process. A forked child makes its own, and never touches what it
 * inherited: those IDs are its parent's, and those locks may be held. */
struct instance {
    uint64_t epoch;
    struct router *router;
    struct cache *cache;
};

struct firn_client {
    _Atomic uint64_t tag; /* on the numbers that threads may still hand out */
    uint64_t serial;
    _Atomic(struct instance *) instance;
    struct settings settings;
};

/* Replaces *instance, which is nullptr or inherited, unless another thread is quicker. */
firn_status client_renew_instance(firn_client *client, struct instance **instance);

/* Any thread. `client` may be nullptr, which is an error. */
static inline firn_status client_instance(firn_client *client, struct instance **instance)
{
    if (!client) {
        return FAIL(FIRN_INVALID_ARGUMENT, "the client is NULL: did firn_open fail?");
    }
    *instance = client->instance;
    bool is_ours = *instance && (*instance)->epoch == fork_epoch;
    return is_ours ? FIRN_OK : client_renew_instance(client, instance);
}

/* exchange_run with this client's daemons. */
firn_status client_call(firn_client *client, struct exchange *exchange);
