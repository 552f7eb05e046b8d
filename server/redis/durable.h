/* Lets a node's scripts succeed only once their writes cannot be lost.
 *
 * Scripts go out in batches, each followed by one WAIT for every replica on the primary's roll;
 * those that arrive meanwhile form the next batch. A batch needs a recent check of the
 * server's settings. After a WAIT that fell short nothing more is written, until the replicas are
 * back or a minute later the primary's name or its Sentinels still lead to it. */
#pragma once

#include "redis/access.h"
#include "redis/link.h"
#include "redis/operation.h"

struct durable;

/* It takes scripts from `waiting`, and gives each to `send` or fails it. */
struct durable *durable_create(const struct access *access, const struct redis_witness *witness,
                               struct operation_queue *waiting,
                               void (*send)(struct operation *operation));

/* After the link has ended. Takes nullptr. */
void durable_destroy(struct durable *durable);

/* Call when a link is ready, and with nullptr when it has ended. */
void durable_attach(struct durable *durable, struct link *link);

/* Call when a script has joined the queue. */
void durable_wake(struct durable *durable);

/* Takes back a script that has run, with its reply in `kept`, until the WAIT decides. */
void durable_hold(struct durable *durable, struct operation *operation);
