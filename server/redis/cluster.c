#include "redis/cluster.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <event2/event.h>

#include "base/clock.h"
#include "base/memory.h"
#include "observe/metrics.h"
#include "redis/keyslot.h"
#include "redis/link.h"
#include "redis/node.h"
#include "redis/reply.h"

enum {
    MAX_MEMBERS = 2048,
    REFRESH_INTERVAL_MS = 250,
};

struct member {
    struct redis_endpoint endpoint;
    struct node *node; /* nullptr until it is needed */
    int64_t needed_ms; /* when a map or a redirect last sent scripts its way */
    int64_t listed_ms; /* when one last named it at all */
};

struct cluster {
    const struct access *access;
    struct operations *operations;
    bool durable;
    struct node_router router;

    struct member *members[MAX_MEMBERS]; /* the URL's come first, and stay */
    size_t member_count;
    struct member *owners[KEYSLOT_COUNT];

    bool mapped;
    struct operation_queue waiting; /* for the next map */
    size_t failures;
    struct error trouble;

    struct event *refresh;
    struct link *link;
    struct redis_endpoint source;
    size_t turn;
    int64_t refreshed_ms;
    bool doubted;
};

/* nullptr if there are too many. */
static struct member *find_member(struct cluster *cluster, const struct redis_endpoint *endpoint)
{
    size_t i = 0;
    while (i < cluster->member_count &&
           !redis_endpoint_equal(&cluster->members[i]->endpoint, endpoint)) {
        i++;
    }
    if (i == MAX_MEMBERS) {
        return nullptr;
    }
    if (i == cluster->member_count) {
        cluster->members[cluster->member_count++] = memory_zeroed(sizeof(struct member));
        cluster->members[i]->endpoint = *endpoint;
    }
    cluster->members[i]->listed_ms = clock_boot_ms();
    return cluster->members[i];
}

/* A member that gives no host for another means the host by which it was itself reached. */
static struct member *member_at(struct cluster *cluster, struct text host, int64_t port,
                                const struct redis_endpoint *speaker)
{
    struct redis_endpoint endpoint;
    return redis_endpoint_set(&endpoint, host.size > 0 ? host : text_of(speaker->host), port)
               ? find_member(cluster, &endpoint)
               : nullptr;
}

static void doubt(void *context)
{
    struct cluster *cluster = context;
    cluster->doubted = true;
    if (!cluster->link) {
        struct timeval delay =
            clock_timeval(cluster->refreshed_ms + REFRESH_INTERVAL_MS - clock_boot_ms());
        event_add(cluster->refresh, &delay);
    }
}

static struct node *node_of(struct cluster *cluster, struct member *member)
{
    if (!member->node) {
        member->node = node_open(cluster->access, cluster->operations, cluster->durable,
                                 &member->endpoint, &cluster->router);
    }
    return member->node;
}

static void submit_to(struct cluster *cluster, struct member *member, struct operation *operation)
{
    if (!member) {
        doubt(cluster);
        operation_fail(operation, STATUS_UNAVAILABLE,
                       "no primary of the Redis Cluster serves this key's slot");
        return;
    }
    node_submit(node_of(cluster, member), operation);
}

/* "MOVED SLOT HOST:PORT", or the same with ASK. An IPv6 address has no brackets. */
static struct member *redirect_target(struct cluster *cluster, const struct node *speaker,
                                      const char *message)
{
    const char *space = strrchr(message, ' '), *colon = strrchr(message, ':');
    for (size_t i = 0; space && colon && colon > space && i < cluster->member_count; i++) {
        if (cluster->members[i]->node == speaker) {
            return member_at(cluster, (struct text){space + 1, (size_t)(colon - space - 1)},
                             strtoll(colon + 1, nullptr, 10), &cluster->members[i]->endpoint);
        }
    }
    return nullptr;
}

static void redirect(struct operation *operation, enum remedy remedy, const redisReply *refusal,
                     void *context)
{
    struct cluster *cluster = context;
    struct member *target = redirect_target(cluster, operation->node, refusal->str);
    if (target) {
        target->needed_ms = clock_boot_ms();
    }
    operation->asking = remedy == REMEDY_ASK;
    if (remedy == REMEDY_MOVED) {
        cluster->owners[operation->cluster_slot] = target;
    }
    if (remedy != REMEDY_ASK) {
        doubt(cluster);
    }
    if (!operation_may_resend(operation, refusal)) {
        return;
    }
    if (remedy == REMEDY_TRY_AGAIN) {
        operation_enqueue(operation, &cluster->waiting);
    } else {
        submit_to(cluster, target, operation);
    }
}

/* [FIRST, LAST, [HOST, PORT, ...] of the primary, and the same of each replica] */
static void read_range(struct cluster *cluster, const redisReply *range)
{
    for (size_t i = 2; i < reply_size(range); i++) {
        const redisReply *server = reply_element(range, i);
        struct member *member =
            member_at(cluster, reply_text(server, 0), reply_integer(server, 1), &cluster->source);
        if (!member || i > 2) {
            continue;
        }
        member->needed_ms = member->listed_ms;
        if (cluster->durable) {
            node_of(cluster, member); /* to learn of its replicas before it can lose them */
        }
        int64_t last = MIN(reply_integer(range, 1), KEYSLOT_COUNT - 1);
        for (int64_t slot = MAX(reply_integer(range, 0), 0); slot <= last; slot++) {
            cluster->owners[slot] = member;
        }
    }
}

/* Lets go of what the new map has no use for. A node that still works may owe replies, so it stays
 * until those are overdue. */
static void prune(struct cluster *cluster)
{
    int64_t overdue_ms = cluster->refreshed_ms - cluster->access->settings->timeout_ms;
    size_t kept = 0;
    for (size_t i = 0; i < cluster->member_count; i++) {
        struct member *member = cluster->members[i];
        if (member->node && member->needed_ms < cluster->refreshed_ms &&
            (node_is_down(member->node) || member->needed_ms < overdue_ms)) {
            node_close(member->node);
            member->node = nullptr;
        }
        if (member->node || member->listed_ms >= cluster->refreshed_ms ||
            i < cluster->access->url.endpoint_count) {
            cluster->members[kept++] = member;
        } else {
            free(member);
        }
    }
    cluster->member_count = kept;
}

static bool is_down(const struct cluster *cluster)
{
    return !cluster->mapped && cluster->failures >= cluster->access->url.endpoint_count;
}

static void note_failure(struct cluster *cluster, const struct error *error)
{
    bool was_down = is_down(cluster);
    cluster->failures++;
    cluster->trouble = *error;
    cluster->doubted = true;
    series_add(cluster->operations->breaker, is_down(cluster) - was_down);
    if (is_down(cluster)) {
        operation_fail_all(&cluster->waiting, STATUS_UNAVAILABLE, error->message);
    } else if (!cluster->mapped) {
        cluster->refreshed_ms = 0; /* the URL has another to try at once */
    }
}

static void on_map(redisReply *reply, const struct error *error, void *context)
{
    struct cluster *cluster = context;
    if (error) {
        note_failure(cluster, error);
        return;
    }
    link_retire(cluster->link, "the map has come");
    if (reply_size(reply) == 0) {
        struct error refusal;
        error_set(&refusal, STATUS_UNAVAILABLE, "Redis at %s: CLUSTER SLOTS: %s",
                  redis_endpoint_name(&cluster->source).text,
                  reply->str ? reply->str : "no slot is assigned");
        note_failure(cluster, &refusal);
        return;
    }
    series_add(cluster->operations->breaker, -is_down(cluster));
    cluster->mapped = true;
    cluster->refreshed_ms = clock_boot_ms();
    memset(cluster->owners, 0, sizeof cluster->owners);
    for (size_t i = 0; i < reply->elements; i++) {
        read_range(cluster, reply->element[i]);
    }
    prune(cluster);
    for (struct operation *operation; (operation = operation_dequeue(&cluster->waiting));) {
        cluster_submit(cluster, operation);
    }
}

static void on_ended(const struct error *, void *context)
{
    struct cluster *cluster = context;
    cluster->link = nullptr;
    if (cluster->doubted) {
        doubt(cluster);
    }
}

static void on_refresh(evutil_socket_t, short, void *context)
{
    struct cluster *cluster = context;
    const struct member *member;
    size_t skipped = 0;
    do {
        member = cluster->members[cluster->turn++ % cluster->member_count];
    } while (member->node && node_is_down(member->node) && skipped++ < cluster->member_count);

    cluster->doubted = false;
    cluster->refreshed_ms = clock_boot_ms();
    cluster->source = member->endpoint;
    cluster->link = link_open(cluster->access, &cluster->source, PEER_CLUSTER_MEMBER,
                              (struct link_owner){.ended = on_ended, .context = cluster});
    link_send(cluster->link, RESP_WORDS("CLUSTER", "SLOTS"), on_map, cluster);
}

struct cluster *cluster_open(const struct access *access, struct operations *operations,
                             bool durable)
{
    struct cluster *cluster = memory_zeroed(sizeof *cluster);
    cluster->access = access;
    cluster->operations = operations;
    cluster->durable = durable;
    cluster->router = (struct node_router){redirect, doubt, cluster};
    TAILQ_INIT(&cluster->waiting);
    for (size_t i = 0; i < access->url.endpoint_count; i++) {
        find_member(cluster, &access->url.endpoints[i]);
    }
    cluster->refresh = memory_required(evtimer_new(access->base, on_refresh, cluster));
    doubt(cluster);
    return cluster;
}

void cluster_close(struct cluster *cluster)
{
    link_close(cluster->link);
    operation_fail_all(&cluster->waiting, STATUS_UNAVAILABLE, "the connection to Redis was closed");
    series_add(cluster->operations->breaker, -is_down(cluster));
    for (size_t i = 0; i < cluster->member_count; i++) {
        if (cluster->members[i]->node) {
            node_close(cluster->members[i]->node);
        }
        free(cluster->members[i]);
    }
    event_free(cluster->refresh);
    free(cluster);
}

void cluster_submit(struct cluster *cluster, struct operation *operation)
{
    if (cluster->mapped) {
        submit_to(cluster, cluster->owners[operation->cluster_slot], operation);
    } else if (is_down(cluster)) {
        operation_fail(operation, STATUS_UNAVAILABLE, cluster->trouble.message);
    } else {
        operation_enqueue(operation, &cluster->waiting);
    }
}

bool cluster_wait(struct cluster *cluster, uint64_t connection, int replicas, int64_t timeout_ms,
                  struct operation *operation)
{
    for (size_t i = 0; i < cluster->member_count; i++) {
        struct node *node = cluster->members[i]->node;
        if (node && node_wait(node, connection, replicas, timeout_ms, operation)) {
            return true;
        }
    }
    return false;
}

void cluster_redial(struct cluster *cluster)
{
    for (size_t i = 0; i < cluster->member_count; i++) {
        if (cluster->members[i]->node) {
            node_redial(cluster->members[i]->node);
        }
    }
    doubt(cluster);
}
