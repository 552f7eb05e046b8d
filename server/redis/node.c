#include "redis/node.h"

#include <stdlib.h>
#include <sys/param.h>

#include <event2/event.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "observe/log.h"
#include "observe/metrics.h"
#include "redis/durable.h"
#include "redis/link.h"
#include "redis/sentinel.h"

enum {
    FIRST_BACKOFF_MS = 50,
    LAST_BACKOFF_MS = 1000,
    SENTINEL_INTERVAL_MS = 1000,
};

struct node {
    const struct access *access;
    struct operations *operations;
    const struct node_router *router;
    struct sentinels *sentinels;
    struct durable *durable;

    struct redis_endpoint endpoint;
    struct link *link;
    int64_t connected_ms;    /* 0 until the link is ready */
    uint64_t loaded_scripts; /* on this link, by their bits */
    struct operation_queue waiting;

    struct event *redial, *poll;
    int64_t backoff_ms;
    bool down, closing;
    struct error trouble; /* why it is down */
};

static void resend(struct operation *operation, const redisReply *refusal)
{
    if (operation_may_resend(operation, refusal)) {
        node_submit(operation->node, operation);
    }
}

static void on_refused(struct operation *operation, const redisReply *refusal)
{
    struct node *node = operation->node;
    struct error error;
    enum remedy remedy = refusal_read(refusal->str, &error);
    if (remedy == REMEDY_LOAD_SCRIPT && operation->kept) {
        refusal_read(operation->kept->str, &error);
    } else if (remedy == REMEDY_LOAD_SCRIPT) {
        node->loaded_scripts &= ~operation->script_bit;
        resend(operation, refusal);
        return;
    } else if (remedy == REMEDY_FIND_PRIMARY) {
        link_retire(node->link, error.message);
        resend(operation, refusal);
        return;
    } else if (node->router &&
               (remedy == REMEDY_MOVED || remedy == REMEDY_ASK || remedy == REMEDY_TRY_AGAIN)) {
        node->router->redirect(operation, remedy, refusal, node->router->context);
        return;
    } else if (node->router && remedy == REMEDY_REFRESH_CLUSTER) {
        node->router->doubt(node->router->context);
    }
    operation_fail(operation, error.status, error.message);
}

static void keep_reply(struct operation *operation, redisReply *reply)
{
    freeReplyObject(operation->kept);
    operation->kept = reply;
    link_keep_reply(operation->node->link);
}

/* A script that cannot be loaded may be there already, so its own reply decides. */
static void on_loaded(redisReply *reply, const struct error *error, void *context)
{
    if (!error && reply->type == REDIS_REPLY_ERROR) {
        keep_reply(context, reply);
    }
}

static void on_reply(redisReply *reply, const struct error *error, void *context)
{
    struct operation *operation = context;
    struct node *node = operation->node;
    if (error) {
        operation_fail(operation, STATUS_UNKNOWN, error->message);
    } else if (reply->type == REDIS_REPLY_ERROR) {
        on_refused(operation, reply);
    } else if (node->durable) {
        keep_reply(operation, reply);
        durable_hold(node->durable, operation);
    } else {
        operation_succeed(operation, reply, link_id(node->link));
    }
}

static void send_script(struct operation *operation)
{
    struct node *node = operation->node;
    if (!(node->loaded_scripts & operation->script_bit)) {
        node->loaded_scripts |= operation->script_bit;
        link_send(node->link, RESP_WORDS("SCRIPT", "LOAD", operation->script), on_loaded,
                  operation);
    }
    if (operation->asking) {
        link_send(node->link, RESP_WORDS("ASKING"), nullptr, nullptr);
    }
    link_send_formatted(node->link, operation->command, on_reply, operation);
}

static void follow(const struct sentinel_verdict *verdict, const struct error *error, void *context)
{
    struct node *node = context;
    if (!error && node->link && !redis_endpoint_equal(&verdict->primary, &node->endpoint)) {
        link_retire(node->link, "the Sentinels name another primary");
    }
}

static void on_verdict(const struct sentinel_verdict *verdict, const struct error *error,
                       void *context)
{
    struct operation *operation = context;
    struct node *node = operation->node;
    follow(verdict, error, node);
    if (error) {
        operation_fail(operation, error->status, error->message);
    } else if (link_is_usable(node->link)) {
        redisReply epoch = {.type = REDIS_REPLY_INTEGER, .integer = verdict->epoch};
        operation_succeed(operation, &epoch, link_id(node->link));
    } else {
        operation_fail(operation, STATUS_UNAVAILABLE, "moving to the Sentinels' primary");
    }
}

static void send_waiting(struct node *node)
{
    if (node->durable) {
        durable_wake(node->durable);
        return;
    }
    for (struct operation *operation; (operation = operation_dequeue(&node->waiting));) {
        if (operation->script) {
            send_script(operation);
        } else {
            sentinels_ask(node->sentinels, on_verdict, operation);
        }
    }
}

static void set_down(struct node *node, bool down)
{
    series_add(node->operations->breaker, down - node->down);
    node->down = down;
}

static void open_breaker(struct node *node, const struct error *error)
{
    if (!node->down) {
        log_warning("Redis is unreachable", LOG_TEXT("connection", node->operations->label),
                    LOG_TEXT("error", error->message));
    }
    set_down(node, true);
    node->trouble = *error;
    operation_fail_all(&node->waiting, STATUS_UNAVAILABLE, error->message);
}

static void redial_after(struct node *node, int64_t delay_ms)
{
    struct timeval delay = clock_timeval(delay_ms);
    event_add(node->redial, &delay);
}

static void back_off(struct node *node, const struct error *error)
{
    open_breaker(node, error);
    uint16_t jitter;
    random_fill(&jitter, sizeof jitter);
    redial_after(node, node->backoff_ms - jitter % (node->backoff_ms / 2));
    node->backoff_ms = MIN(node->backoff_ms * 2, LAST_BACKOFF_MS);
}

static void on_ready(void *context)
{
    struct node *node = context;
    log_write(node->down ? LOG_LEVEL_INFO : LOG_LEVEL_DEBUG, "connected to Redis",
              (const struct log_field[]){
                  LOG_TEXT("connection", node->operations->label),
                  LOG_TEXT("server", redis_endpoint_name(&node->endpoint).text),
                  {},
              });
    set_down(node, false);
    node->connected_ms = clock_boot_ms();
    node->backoff_ms = FIRST_BACKOFF_MS;
    node->loaded_scripts = 0;
    if (node->durable) {
        durable_attach(node->durable, node->link);
    }
    send_waiting(node);
}

static void on_ended(const struct error *error, void *context)
{
    struct node *node = context;
    int64_t connected_ms = node->connected_ms;
    node->link = nullptr;
    node->connected_ms = 0;
    if (node->durable) {
        durable_attach(node->durable, nullptr);
    }
    if (node->router) {
        node->router->doubt(node->router->context);
    }
    if (connected_ms == 0 || error->status == STATUS_DEADLINE_EXCEEDED) {
        back_off(node, error);
        return;
    }
    log_info("reconnecting to Redis", LOG_TEXT("connection", node->operations->label),
             LOG_TEXT("reason", error->message));
    redial_after(node, connected_ms + FIRST_BACKOFF_MS - clock_boot_ms());
}

static void dial(struct node *node)
{
    node->link = link_open(node->access, &node->endpoint, PEER_PRIMARY,
                           (struct link_owner){on_ready, on_ended, node});
}

static void on_located(const struct sentinel_verdict *verdict, const struct error *error,
                       void *context)
{
    struct node *node = context;
    if (!error) {
        node->endpoint = verdict->primary;
        dial(node);
    } else if (!node->closing) {
        back_off(node, error);
    }
}

static void on_redial(evutil_socket_t, short, void *context)
{
    struct node *node = context;
    if (node->sentinels) {
        sentinels_ask(node->sentinels, on_located, node);
    } else {
        dial(node);
    }
}

/* An old primary that the Sentinels cannot reach keeps its connections, and goes on answering. */
static void on_poll(evutil_socket_t, short, void *context)
{
    struct node *node = context;
    if (node->link) {
        sentinels_ask(node->sentinels, follow, node);
    }
}

struct node *node_open(const struct access *access, struct operations *operations, bool durable,
                       const struct redis_endpoint *endpoint, const struct node_router *router)
{
    struct node *node = memory_zeroed(sizeof *node);
    node->access = access;
    node->operations = operations;
    node->router = router;
    node->backoff_ms = FIRST_BACKOFF_MS;
    TAILQ_INIT(&node->waiting);
    node->redial = memory_required(evtimer_new(access->base, on_redial, node));
    node->poll = memory_required(event_new(access->base, -1, EV_PERSIST, on_poll, node));
    if (durable) {
        node->durable = durable_create(access, &operations->witness, &node->waiting, send_script);
    }
    if (endpoint) {
        node->endpoint = *endpoint;
    } else {
        node->sentinels = sentinels_open(access);
        struct timeval interval = clock_timeval(SENTINEL_INTERVAL_MS);
        event_add(node->poll, &interval);
    }
    redial_after(node, 0);
    return node;
}

void node_close(struct node *node)
{
    node->closing = true;
    sentinels_close(node->sentinels);
    link_close(node->link);
    durable_destroy(node->durable);
    operation_fail_all(&node->waiting, STATUS_UNAVAILABLE, "the connection to Redis was closed");
    set_down(node, false);
    event_free(node->redial);
    event_free(node->poll);
    free(node);
}

void node_submit(struct node *node, struct operation *operation)
{
    if (node->down) {
        operation_fail(operation, STATUS_UNAVAILABLE, node->trouble.message);
        return;
    }
    operation->node = node;
    operation_enqueue(operation, &node->waiting);
    if (link_is_usable(node->link)) {
        send_waiting(node);
    }
}

static void on_waited(redisReply *reply, const struct error *error, void *context)
{
    struct operation *operation = context;
    struct error refusal;
    if (error) {
        operation_fail(operation, STATUS_UNKNOWN, error->message);
    } else if (reply->type == REDIS_REPLY_INTEGER) {
        operation_succeed(operation, reply, link_id(operation->node->link));
    } else {
        refusal_read_wait(reply->str, &refusal);
        operation_fail(operation, refusal.status, refusal.message);
    }
}

bool node_wait(struct node *node, uint64_t connection, int replicas, int64_t timeout_ms,
               struct operation *operation)
{
    if (!link_is_usable(node->link) || link_id(node->link) != connection) {
        return false;
    }
    operation->node = node;
    link_send_wait(node->link, replicas, timeout_ms, on_waited, operation);
    return true;
}

void node_redial(struct node *node)
{
    if (node->link) {
        link_retire(node->link, "looking for the primary again");
    }
}

bool node_is_down(const struct node *node)
{
    return node->down;
}
