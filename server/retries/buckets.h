/* Token buckets: one for each policy and key, in a Redis that need not be durable. A bucket that
 * is lost, or has expired, is full. proto/firn/v1/retries.proto describes each action. */
#pragma once

#include <stdint.h>

#include "config/settings.h"
#include "retries/field.h"
#include "retries/tool.h"

enum bucket_action {
    BUCKET_TAKE,
    BUCKET_GET,
    BUCKET_ADJUST,
    BUCKET_RESTORE,
};

struct bucket_answer {
    int64_t remaining, size;
    /* Of a take. */
    const char *outcome; /* static */
    bool replayed;
    int64_t retry_after_ms;
    /* Of the others. */
    int64_t refill; /* 0 if the size is a quota */
    int64_t period_ms, adjusted_for_ms;
};

/* Each action reads only the fields that it needs, and checks them. */
struct bucket_operation {
    struct job job;
    enum bucket_action action;
    struct text policy, key, request_id;
    struct optional cost;
    struct bucket_settings limits; /* an adjustment's; 0 for what it leaves out */
    struct optional lifetime_ms;

    struct bucket_answer answer;

    const struct policy *found; /* the module's own */
};

struct buckets;

/* Fails if a policy's limits cannot be counted exactly. */
struct buckets *buckets_open(const struct settings *settings, struct redis *plain,
                             struct error *error);
void buckets_close(struct buckets *buckets);

void buckets_run(struct buckets *buckets, struct bucket_operation *operation);
