/* One primary: keeps a link to it, and runs scripts there.
 *
 * Operations wait while a lost link is replaced. If that fails, or the server fell silent, the
 * circuit breaker opens: they fail at once, as not sent, until a dial succeeds. Dials repeat with
 * backoff, and each finds the primary afresh, from its name or from the Sentinels. */
#pragma once

#include <stdint.h>

#include "redis/access.h"
#include "redis/operation.h"
#include "redis/refusal.h"

/* How a node hands a Cluster's business back to the Cluster. */
struct node_router {
    /* Takes over an operation that the node refused with MOVED, ASK or TRYAGAIN. */
    void (*redirect)(struct operation *operation, enum remedy remedy, const redisReply *refusal,
                     void *context);
    void (*doubt)(void *context); /* the map of slots may be out of date */
    void *context;
};

/* `endpoint` is nullptr with Sentinel, and `router` is nullptr outside a Cluster. */
struct node *node_open(const struct access *access, struct operations *operations, bool durable,
                       const struct redis_endpoint *endpoint, const struct node_router *router);

/* Fails what it holds. Not from a callback of its own. */
void node_close(struct node *node);

/* Takes a script, or an operation without one, which is a question for the Sentinels. */
void node_submit(struct node *node, struct operation *operation);

/* Takes the operation only if `connection` is this node's, and still good. */
bool node_wait(struct node *node, uint64_t connection, int replicas, int64_t timeout_ms,
               struct operation *operation);

void node_redial(struct node *node);
bool node_is_down(const struct node *node);
