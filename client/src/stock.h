/* What a cache holds of one kind of ID, and how much it should hold. The cache's mutex guards it.
 */
#pragma once

#include <pthread.h>

#include "batch.h"
#include "demand.h"

struct stock {
    char kind[LIMIT_NAME_BYTES + 1];
    STAILQ_HEAD(, batch) batches; /* oldest first */
    uint64_t count;
    struct demand demand;
    int64_t window_ms;
    enum {
        STOCK_UNTRIED, /* no reply has said yet whether this kind may be cached */
        STOCK_CACHED,
        STOCK_UNCACHED
    } policy;

    /* For the cache: */
    LIST_ENTRY(stock) neighbours;
    STAILQ_ENTRY(stock) next_low;
    bool is_low;      /* it waits for the prefetcher */
    bool fetching;    /* one fetch at a time, so that batches arrive in order */
    unsigned users;   /* who will touch it again after releasing the mutex */
    uint64_t awaited; /* by the callers that wait for that fetch */
    pthread_cond_t fetched;
    int64_t prefetch_after_ms;
};

/* nullptr without memory. */
struct stock *stock_new(const char *kind, int64_t max_age_ms);
void stock_free(struct stock *stock);

/* How many IDs are worth having in advance. Zero for a slow caller, who then wastes none. */
uint64_t stock_target(struct stock *stock, int64_t now_ms);

/* How many IDs a thread may keep beyond its need, given what it has `taken` lately. */
uint64_t stock_spare(const struct stock *stock, struct demand *taken, int64_t now_ms);

/* Takes the batch over, unless it may not be cached or is already too old. */
bool stock_add(struct stock *stock, struct batch *batch, int64_t now_ms);

void stock_drop_expired(struct stock *stock, int64_t now_ms);

/* As batch_take, from a stock that is not empty. */
struct run stock_take(struct stock *stock, uint64_t most, char *texts, size_t size);
