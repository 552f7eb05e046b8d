/* The one blocking function that every request goes through. It tries the daemons in the router's
 * order, round after round, until one serves the call or its deadline passes. Every RPC is safe to
 * resend. Any thread. */
#pragma once

#include "envelope.h"
#include "router.h"

struct exchange {
    const char *method; /* such as "Ids.Decode" */
    const ProtobufCMessage *request;
    const ProtobufCMessageDescriptor *response_type;
    int64_t deadline_ms; /* 0 means the client's timeout from now */
    /* Give up after a round in which a daemon declined, rather than wait for it to recover. */
    bool impatient;
    /* It changes something, so a lost reply must not be reported as FIRN_UNAVAILABLE. */
    bool has_effect;

    /* On success: */
    void *response;  /* free it with envelope_free_response */
    int64_t sent_ms; /* when the request that got it left */
    size_t daemon;   /* who gave it */
};

firn_status exchange_run(struct router *router, struct exchange *exchange);

/* Call it when a response showed that its daemon lags. Now and then it asks another, and moves the
 * client there if that one does not. */
void exchange_escape_lag(struct router *router, const struct exchange *lagging);

/* Fails for a call whose deadline has passed, with whatever the daemons last said. */
firn_status exchange_fail_late(struct router *router, firn_status status);

enum {
    EXCHANGE_TOLERABLE_LAG_MS = 1000
};

/* Whether any call that failed so may succeed when it is sent again. */
bool exchange_may_pass(firn_status status);
