/* One call on a client, from redis.h to its `done`.
 *
 * Whoever holds an operation passes it on, or ends it with operation_succeed or operation_fail. At
 * its deadline an operation in a queue takes itself out and fails as not sent. Any other tells its
 * caller that the outcome is unknown, and lives on, abandoned, until its holder ends it: so its
 * reply is still read in turn, and the connection stays good for the others. */
#pragma once

#include <stdint.h>
#include <sys/queue.h>

#include "redis/redis.h"

struct event;
struct node;
struct series;

enum {
    OPERATION_MAX_SCRIPTS = 64,
};

TAILQ_HEAD(operation_queue, operation);

/* What the operations of one client share. */
struct operations {
    struct event_base *base;
    const char *label;
    struct redis_witness witness; /* zeroed if there is none */
    LIST_HEAD(, operation) all;
    size_t held_bytes;
    struct {
        const char *script;
        char sha1[41];
    } scripts[OPERATION_MAX_SCRIPTS];
    struct series *duration, *breaker, *errors[STATUS_COUNT];
};

struct operation {
    const char *script;  /* nullptr if it is not a script */
    uint64_t script_bit; /* its own among this client's scripts */
    struct text command;

    /* For the holder. */
    struct node *node;
    uint16_t cluster_slot;
    int resends;
    bool asking;      /* a Cluster has sent it to a slot's next owner */
    redisReply *kept; /* freed with the operation */

    struct operations *owner;
    redis_done *done; /* nullptr once called */
    void *context;
    int64_t started_us;
    struct event *timer;
    struct error *failure;
    struct operation_queue *queue;
    TAILQ_ENTRY(operation) in_queue;
    LIST_ENTRY(operation) in_all;
};

void operations_init(struct operations *operations, struct event_base *base, const char *label);

/* Fails all that are left. Nothing may hold one any more. */
void operations_finish(struct operations *operations);

struct operation *operation_create(struct operations *operations, int64_t timeout_ms,
                                   redis_done *done, void *context);
void operation_set_script(struct operation *operation, const struct redis_request *request);

void operation_enqueue(struct operation *operation, struct operation_queue *queue);
/* The first of the queue, or nullptr. */
struct operation *operation_dequeue(struct operation_queue *queue);

/* Calls `done` at once. */
void operation_succeed(struct operation *operation, const redisReply *reply, uint64_t connection);

/* These call `done` in a later callback of the loop, so they are safe anywhere. */
void operation_fail(struct operation *operation, enum status status, const char *message);
void operation_fail_all(struct operation_queue *queue, enum status status, const char *message);

/* Before it is sent again, after a refusal. False if it has failed instead: it was abandoned, or
 * has been sent too often. */
bool operation_may_resend(struct operation *operation, const redisReply *refusal);
