/* The request guard: one owner does a request's work, and every retry gets its response.
 *
 * The record in Redis decides everything. A completed one never changes until it expires, so the
 * daemon may answer for it from its cache. proto/firn/v1/retries.proto describes each action. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "config/settings.h"
#include "retries/field.h"
#include "retries/signer.h"
#include "retries/tool.h"

enum guard_action {
    GUARD_BEGIN,
    GUARD_COMPLETE,
    GUARD_ABORT,
    GUARD_EXTEND,
    GUARD_INSPECT,
};

struct guard_answer {
    const char *outcome; /* static: a begin's outcome, or the state that an inspection found */
    const char *owner;   /* empty unless acquired */
    const char *fingerprint;
    struct text response;
    int64_t attempt, claim_ms, retry_after_ms, expires_in_ms, response_bytes;
};

/* Each action reads only the fields that it needs, and checks them. */
struct guard_operation {
    struct job job;
    enum guard_action action;
    const char *scope; /* from guard_read_scope */
    struct text request_id, fingerprint, owner, response;
    struct optional claim_ms;
    bool takeover;
    int64_t max_replay_bytes;

    struct guard_answer answer;

    /* The guard's own. */
    struct text key;
    int64_t retention_ms, sent_ms;
};

struct guard;

struct guard *guard_create(const struct settings *settings, struct redis *durable,
                           const struct signer *signer);
void guard_destroy(struct guard *guard);

/* A caller's scope in its one spelling, or nullptr if it is not valid. */
const char *guard_read_scope(struct arena *arena, const char *scope, struct error *error);

/* Runs one call's operations, which share an arena, a deadline and `max_replay_bytes`. */
void guard_run(struct guard *guard, struct guard_operation *const *operations, size_t count);

/* Ends an operation that the API turns away itself, so that it is counted with the others. */
void guard_refuse(struct guard *guard, struct guard_operation *operation,
                  const struct error *error);
