#include "stock.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "thread.h"

enum {
    LONGEST_WINDOW_MS = 200,
    SMALLEST_TARGET = 4,
    /* These bound memory: numbers take 12 bytes for a run of thousands, texts take their width. */
    LARGEST_NUMBER_TARGET = 1 << 25,
    LARGEST_TEXT_TARGET = 1 << 17,
    LARGEST_SPARE = 1 << 16
};

struct stock *stock_new(const char *kind, int64_t max_age_ms)
{
    struct stock *stock = calloc(1, sizeof *stock);
    if (stock) {
        strncpy(stock->kind, kind, sizeof stock->kind - 1);
        STAILQ_INIT(&stock->batches);
        /* A stock holds one window's use at most, which leaves room for use to slow down. */
        stock->window_ms = MIN(max_age_ms / 5 + 1, LONGEST_WINDOW_MS);
        thread_cond_init(&stock->fetched);
    }
    return stock;
}

static void drop_oldest(struct stock *stock)
{
    struct batch *batch = STAILQ_FIRST(&stock->batches);
    STAILQ_REMOVE_HEAD(&stock->batches, next);
    stock->count -= batch->count;
    batch_free(batch);
}

void stock_free(struct stock *stock)
{
    stock_drop_expired(stock, INT64_MAX);
    pthread_cond_destroy(&stock->fetched);
    free(stock);
}

uint64_t stock_target(struct stock *stock, int64_t now_ms)
{
    uint64_t target = demand_level(&stock->demand, now_ms, stock->window_ms) / 2;
    if (stock->policy != STOCK_CACHED || target < SMALLEST_TARGET) {
        return 0;
    }
    return MIN(target, stock->kind[0] ? LARGEST_TEXT_TARGET : LARGEST_NUMBER_TARGET);
}

/* A visit to the stock is a thread's slowest call, so it keeps many numbers. It keeps fewer texts,
 * since those that it never uses may be gaps in order numbers. */
uint64_t stock_spare(const struct stock *stock, struct demand *taken, int64_t now_ms)
{
    uint64_t level = demand_level(taken, now_ms, stock->window_ms);
    return MIN(level / (stock->kind[0] ? 8 : 4), LARGEST_SPARE);
}

bool stock_add(struct stock *stock, struct batch *batch, int64_t now_ms)
{
    stock->policy = batch->uncached ? STOCK_UNCACHED : STOCK_CACHED;
    if (batch->uncached || now_ms >= batch->expires_ms) {
        return false;
    }
    STAILQ_INSERT_TAIL(&stock->batches, batch, next);
    stock->count += batch->count;
    return true;
}

void stock_drop_expired(struct stock *stock, int64_t now_ms)
{
    while (stock->count > 0 && now_ms >= STAILQ_FIRST(&stock->batches)->expires_ms) {
        drop_oldest(stock);
    }
}

struct run stock_take(struct stock *stock, uint64_t most, char *texts, size_t size)
{
    struct batch *batch = STAILQ_FIRST(&stock->batches);
    struct run run = batch_take(batch, most, texts, size);
    stock->count -= run.count;
    if (batch->count == 0) {
        drop_oldest(stock);
    }
    return run;
}
