/* A Redis Cluster: the map from slots to primaries, and a node for each primary that is in use.
 *
 * The map is fetched at start and whenever something puts it in doubt, each time from the next
 * member in turn, so one that is cut off cannot mislead for long. */
#pragma once

#include "redis/access.h"
#include "redis/operation.h"

struct cluster;

struct cluster *cluster_open(const struct access *access, struct operations *operations,
                             bool durable);

/* Fails what it holds. */
void cluster_close(struct cluster *cluster);

/* Takes a script whose `cluster_slot` is set. */
void cluster_submit(struct cluster *cluster, struct operation *operation);

/* Like node_wait and node_redial, for whichever nodes there are. */
bool cluster_wait(struct cluster *cluster, uint64_t connection, int replicas, int64_t timeout_ms,
                  struct operation *operation);
void cluster_redial(struct cluster *cluster);
