#include "redis/redis.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/memory.h"
#include "redis/access.h"
#include "redis/cluster.h"
#include "redis/keyslot.h"
#include "redis/node.h"
#include "redis/operation.h"

enum {
    MAX_HELD_BYTES = 256 * 1024 * 1024
};

struct redis {
    struct access access;
    struct operations operations;
    enum redis_use use;
    /* One of these is set, until the client closes. */
    struct node *node;
    struct cluster *cluster;
};

struct redis *redis_open(struct loop *loop, const struct redis_settings *settings,
                         enum redis_use use, struct error *error)
{
    static const char *const labels[] = {
        [REDIS_LEASES] = "leases", [REDIS_PLAIN] = "plain", [REDIS_DURABLE] = "durable"};
    struct redis *redis = memory_zeroed(sizeof *redis);
    struct access *access = &redis->access;
    if (!access_open(access, loop_base(loop), settings, error)) {
        redis_close(redis);
        return nullptr;
    }
    redis->use = use;
    operations_init(&redis->operations, access->base, labels[use]);
    if (redis_is_cluster(redis)) {
        redis->cluster = cluster_open(access, &redis->operations, use == REDIS_DURABLE);
    } else {
        redis->node =
            node_open(access, &redis->operations, use == REDIS_DURABLE,
                      redis_has_sentinels(redis) ? nullptr : access->url.endpoints, nullptr);
    }
    return redis;
}

void redis_close(struct redis *redis)
{
    if (!redis) {
        return;
    }
    if (redis->node) {
        node_close(redis->node);
    }
    if (redis->cluster) {
        cluster_close(redis->cluster);
    }
    redis->node = nullptr;
    redis->cluster = nullptr;
    operations_finish(&redis->operations);
    access_close(&redis->access);
    free(redis);
}

static void submit(struct redis *redis, struct operation *operation)
{
    if (redis->node) {
        node_submit(redis->node, operation);
    } else if (redis->cluster) {
        cluster_submit(redis->cluster, operation);
    } else {
        operation_fail(operation, STATUS_UNAVAILABLE, "the connection to Redis was closed");
    }
}

void redis_eval(struct redis *redis, const struct redis_request *request, redis_done *done,
                void *context)
{
    int64_t timeout_ms =
        MIN(request->deadline_ms - clock_boot_ms(), redis->access.settings->timeout_ms);
    struct operation *operation = operation_create(&redis->operations, timeout_ms, done, context);
    if (timeout_ms <= 0) {
        operation_fail(operation, STATUS_UNAVAILABLE, "no time was left; nothing was sent");
        return;
    }
    if (redis->operations.held_bytes > MAX_HELD_BYTES) {
        operation_fail(operation, STATUS_UNAVAILABLE, "too much is waiting for Redis already");
        return;
    }
    operation_set_script(operation, request);
    if (redis->cluster && request->key_count > 0) {
        operation->cluster_slot = keyslot_of(request->words[0]);
    }
    submit(redis, operation);
}

bool redis_is_cluster(const struct redis *redis)
{
    return redis->access.url.topology == REDIS_CLUSTER;
}

void redis_set_witness(struct redis *redis, struct redis_witness witness)
{
    redis->operations.witness = witness;
}

bool redis_has_sentinels(const struct redis *redis)
{
    return redis->access.url.topology == REDIS_SENTINEL;
}

void redis_wait(struct redis *redis, uint64_t connection, int replicas, int64_t timeout_ms,
                redis_done *done, void *context)
{
    struct operation *operation = operation_create(
        &redis->operations, redis->access.settings->timeout_ms + timeout_ms, done, context);
    if (!(redis->node && node_wait(redis->node, connection, replicas, timeout_ms, operation)) &&
        !(redis->cluster &&
          cluster_wait(redis->cluster, connection, replicas, timeout_ms, operation))) {
        operation_fail(operation, STATUS_UNAVAILABLE, "the connection to Redis was lost");
    }
}

void redis_ask_sentinels(struct redis *redis, redis_done *done, void *context)
{
    assert(redis_has_sentinels(redis) && redis->use != REDIS_DURABLE);
    /* It may wait for a connection, and then for the Sentinels. */
    int64_t timeout_ms = 2 * redis->access.settings->timeout_ms;
    submit(redis, operation_create(&redis->operations, timeout_ms, done, context));
}

void redis_redial(struct redis *redis)
{
    if (redis->node) {
        node_redial(redis->node);
    }
    if (redis->cluster) {
        cluster_redial(redis->cluster);
    }
}
