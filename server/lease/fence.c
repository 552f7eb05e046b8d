#include "lease/fence.h"

#include <string.h>

enum {
    WAIT_TIMEOUT_MS = 500,
    CENSUS_TIMEOUT_MS = 200,
    CENSUS_INTERVAL_MS = 1000,
    WATCH_GAP_MS = 3000,
};

/* What WAIT said grows stale in a pause, or while there is no lease to renew. */
static bool is_watching(const struct fence *fence, int64_t boot_ms)
{
    return boot_ms - fence->waited_boot_ms <= WATCH_GAP_MS;
}

static bool info_is_blocked(const struct fence *fence)
{
    return strcmp(fence->replicas.run_id, "-") == 0;
}

bool fence_prepare(struct fence *fence, int64_t boot_ms, bool acquiring,
                   struct lease_request *request)
{
    if (fence->has_sentinels && acquiring && !fence->just_confirmed) {
        request->action = LEASE_ASK_SENTINELS;
        return true;
    }
    if (!is_watching(fence, boot_ms)) {
        fence->falling_short = fence->redialled = false;
        fence->acknowledged = 0;
    }
    if (fence->falling_short && !fence->redialled &&
        boot_ms - fence->short_since_boot_ms >= ROLL_PATIENCE_MS) {
        fence->redialled = true;
        request->action = LEASE_REDIAL;
        return true;
    }
    fence->just_confirmed = false;
    return false;
}

void fence_annotate(const struct fence *fence, struct lease_request *request)
{
    request->remembered = fence->replicas;
    request->acknowledged = fence->acknowledged;
    request->forgive = fence->redialled || fence->stale;
}

bool fence_observe(struct fence *fence, const struct lease_reply *reply)
{
    bool reconnected = reply->connection != fence->connection;
    bool replaced = strcmp(reply->replicas.run_id, fence->replicas.run_id) != 0;
    bool news = reply->replicas.seen_ms != fence->replicas.seen_ms ||
                reply->replicas.count != fence->replicas.count;
    fence->connection = reply->connection;
    fence->replicas = reply->replicas;
    fence->has_had_replicas |= !fence->has_sentinels && reply->replicas.count > 0;
    /* With Sentinel no lease waits for replicas, but durable calls read the record of them. */
    fence->stale =
        fence->has_sentinels && reply->now_ms - reply->replicas.seen_ms >= ROLL_PATIENCE_MS;

    /* Without INFO a script cannot notice a restart or a failover, but both break connections. */
    if (reconnected && info_is_blocked(fence)) {
        replaced = true;
        fence->generation++;
        fence->acknowledged = 0;
        fence->census_boot_ms = 0;
    }
    if (replaced || news || fence->redialled) {
        fence->falling_short = fence->redialled = false;
    }
    return !(fence->has_sentinels && reconnected);
}

bool fence_check(struct fence *fence, int64_t boot_ms, struct lease_request *request)
{
    if (fence->has_sentinels) {
        request->action = LEASE_ASK_SENTINELS;
        return true;
    }
    /* Without INFO, the only way to learn of another replica is to wait for one more. */
    bool census = info_is_blocked(fence) && boot_ms >= fence->census_boot_ms;
    if (census) {
        fence->census_boot_ms = boot_ms + CENSUS_INTERVAL_MS;
    } else if (fence->replicas.count == 0) {
        fence->falling_short = false;
        return false;
    }
    request->action = LEASE_WAIT;
    request->connection = fence->connection;
    request->replicas = fence->replicas.count + census;
    request->timeout_ms = census ? CENSUS_TIMEOUT_MS : WAIT_TIMEOUT_MS;
    return true;
}

static bool settle_sentinels(struct fence *fence, const struct lease_reply *reply)
{
    bool same = reply->values[0] == fence->epoch && reply->connection == fence->connection;
    if (reply->values[0] != fence->epoch ||
        (reply->connection != fence->connection && info_is_blocked(fence))) {
        fence->generation++;
    }
    fence->epoch = reply->values[0];
    fence->connection = reply->connection;
    fence->just_confirmed = true;
    return same;
}

static bool settle_replicas(struct fence *fence, int64_t boot_ms, const struct lease_reply *reply,
                            struct error *error)
{
    bool changed = reply->values[0] != fence->acknowledged || !is_watching(fence, boot_ms);
    fence->waited_boot_ms = boot_ms;
    fence->acknowledged = (int)reply->values[0];
    if (fence->acknowledged >= fence->replicas.count) {
        fence->falling_short = false;
        return true;
    }
    /* The replica that was lost last may be the one that was promoted. */
    if (!fence->falling_short || changed) {
        fence->falling_short = true;
        fence->short_since_boot_ms = boot_ms;
    }
    return error_set(error, STATUS_UNAVAILABLE,
                     "only %d of Redis's %d replicas answer, so it may be an old primary; waiting "
                     "up to %d s for them",
                     fence->acknowledged, fence->replicas.count, ROLL_PATIENCE_MS / 1000);
}

bool fence_settle(struct fence *fence, int64_t boot_ms, const struct lease_reply *reply,
                  struct error *error)
{
    return fence->has_sentinels ? settle_sentinels(fence, reply)
                                : settle_replicas(fence, boot_ms, reply, error);
}
