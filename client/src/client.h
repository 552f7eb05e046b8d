/* What a firn_client is made of. */
#pragma once

#include "cache.h"
#include "exchange.h"
#include "firn.h"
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

/* Any thread. `client` may be NULL, which is an error. */
firn_status client_instance(firn_client *client, struct instance **instance);

/* exchange_run with this client's daemons. */
firn_status client_call(firn_client *client, struct exchange *exchange);
