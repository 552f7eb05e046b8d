/* What the guard, the buckets and the state machines share: how their keys are named, and how an
 * operation runs its script and ends. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "redis/redis.h"
#include "redis/words.h"
#include "wire/text.h"

struct job;

struct tool {
    const char *name; /* in keys and metrics */
    const char *namespace;
    struct redis *redis;
    /* For tool_run. `read_reply` fills in the operation that `job` opens, or says why it failed. */
    const char *script;
    bool (*read_reply)(struct job *job, const redisReply *reply, struct error *error);
    struct series *errors[STATUS_COUNT];
};

/* The first member of each tool's operation. The caller keeps the operation, the arena and the
 * operation's text alive until `done`, which is called exactly once, perhaps before the operation's
 * function returns. `error` is nullptr on success. Text in an answer is in the arena. */
struct job {
    struct arena *arena;
    int64_t deadline_ms; /* by the boot clock */
    void (*done)(struct job *job, const struct error *error);
    void *context;
    struct tool *tool; /* set by the tool */
};

/* Once the fields above `errors` are set. */
void tool_start(struct tool *tool);

/* "firn:NAMESPACE:TOOL:GROUP:ID", with %, :, { and } escaped in the last two, so that no two pairs
 * share a key and no caller picks a Cluster's shard. `tagged` puts braces around the pair, so that
 * keys made by adding to this one stay on its shard. */
struct text tool_key(const struct job *job, struct text group, struct text id, bool tagged);

/* Each of these ends the job. The first `key_count` words are the keys. */
void tool_run(struct job *job, const struct words *words, size_t key_count);
void tool_fail(struct job *job, const struct error *error);

/* Finds the name that opens a script's reply among `count` names. Returns `count` if it is none. */
size_t tool_verdict(const redisReply *reply, const char *const *names, size_t count);

/* The error for a reply that the tool does not know. */
bool tool_surprised(const redisReply *reply, struct error *error);
