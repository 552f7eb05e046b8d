#include "operations.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "atomic.h"

static void require(firn_status status)
{
    if (status != FIRN_OK) {
        errx(1, "%s", firn_last_error());
    }
}

static void repeat_atomic(struct caller *caller, uint64_t times)
{
    int64_t *id = caller->results;
    while (times-- > 0) {
        *id = atomic_next();
    }
}

static void repeat_next(struct caller *caller, uint64_t times)
{
    firn_client *client = caller->client;
    int64_t *id = caller->results;
    while (times-- > 0) {
        require(firn_next(client, id));
    }
}

static void repeat_text(struct caller *caller, uint64_t times)
{
    while (times-- > 0) {
        require(firn_next_text(caller->client, caller->kind, caller->user, caller->results,
                               FIRN_TEXT_SIZE));
    }
}

static void repeat_many(struct caller *caller, uint64_t times)
{
    while (times-- > 0) {
        require(firn_next_many(caller->client, caller->results, caller->batch));
    }
}

static void repeat_text_many(struct caller *caller, uint64_t times)
{
    while (times-- > 0) {
        require(firn_next_text_many(caller->client, caller->kind, caller->user, caller->results,
                                    FIRN_TEXT_SIZE, caller->batch));
    }
}

static const char *new_key(struct caller *caller)
{
    snprintf(caller->results, FIRN_TEXT_SIZE, "%" PRIx64, caller->serial++);
    return caller->results;
}

/* For the next three, the kind names the scope, the policy or the machine. */
static void repeat_begin(struct caller *caller, uint64_t times)
{
    while (times-- > 0) {
        firn_request request = {.scope = caller->kind, .id = new_key(caller), .fingerprint = "f"};
        firn_claim claim;
        require(firn_begin(caller->client, &request, &claim));
        firn_claim_free(&claim);
    }
}

static void repeat_take(struct caller *caller, uint64_t times)
{
    firn_allowance allowance;
    while (times-- > 0) {
        require(firn_take(caller->client, caller->kind, new_key(caller), 1, nullptr, &allowance));
    }
}

static void repeat_create(struct caller *caller, uint64_t times)
{
    firn_state state;
    while (times-- > 0) {
        require(firn_state_create(caller->client, caller->kind, new_key(caller), nullptr, &state));
    }
}

static uint64_t last_number(const struct caller *caller)
{
    return *(const uint64_t *)caller->results;
}

/* FNV-1a. */
static uint64_t last_text(const struct caller *caller)
{
    uint64_t hash = UINT64_C(14695981039346656037);
    for (const unsigned char *at = caller->results; *at; at++) {
        hash = (hash ^ *at) * UINT64_C(1099511628211);
    }
    return hash;
}

const struct operation *operation_find(const char *name)
{
    static const struct operation operations[] = {
        {"atomic", repeat_atomic, last_number},   {"next", repeat_next, last_number},
        {"text", repeat_text, last_text},         {"many", repeat_many, nullptr},
        {"text-many", repeat_text_many, nullptr}, {"begin", repeat_begin, nullptr},
        {"take", repeat_take, nullptr},           {"create", repeat_create, nullptr},
    };
    for (size_t i = 0; i < sizeof operations / sizeof operations[0]; i++) {
        if (strcmp(name, operations[i].name) == 0) {
            return &operations[i];
        }
    }
    return nullptr;
}
