#include "cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "exchange.h"
#include "failure.h"
#include "fork.h"
#include "stock.h"
#include "thread.h"

enum {
    BUCKETS = 256,
    SWEEP_INTERVAL_MS = 1000,
    PREFETCH_RETRY_MS = 50,
    /* nng 1.5 can stop noticing lost connections after one is closed in mid-reply. */
    CLOSE_GRACE_MS = 100
};

struct worker {
    pthread_t thread;
    bool started;
    pthread_cond_t wake;
};

struct cache {
    struct router *router;
    const struct settings *settings;
    _Atomic uint64_t *tag;

    pthread_mutex_t mutex;
    LIST_HEAD(stocks, stock) buckets[BUCKETS];
    size_t stock_count;
    STAILQ_HEAD(, stock) low;
    struct stock *refilling; /* by the prefetcher */
    int64_t retire_ms;       /* when the oldest IDs that threads hold expire */
    struct worker prefetcher, sweeper;
    bool closing;
};

/* Functions from here to draw_from_stock are entered and left with the mutex held. */

static bool wake(struct cache *cache, struct worker *worker, void *(*run)(void *))
{
    worker->started = worker->started || thread_start(&worker->thread, run, cache);
    pthread_cond_signal(&worker->wake);
    return worker->started;
}

/* A batch that the stock does not take is left in *own. */
static firn_status fetch(struct cache *cache, struct stock *stock, const struct order *order,
                         struct batch **own)
{
    bool shared = stock->policy != STOCK_UNCACHED;
    stock->fetching |= shared;
    pthread_mutex_unlock(&cache->mutex);
    firn_status status = batch_fetch(cache->router, order, own);
    pthread_mutex_lock(&cache->mutex);
    if (shared) {
        stock->fetching = false;
        pthread_cond_broadcast(&stock->fetched);
    }
    if (!status && stock_add(stock, *own, thread_now_ms())) {
        *own = nullptr;
    }
    return status;
}

static bool runs_low(struct stock *stock, int64_t now_ms)
{
    return !stock->fetching && now_ms >= stock->prefetch_after_ms &&
           stock->count < stock_target(stock, now_ms);
}

static void *prefetch(void *argument);

static void prefetch_if_low(struct cache *cache, struct stock *stock, int64_t now_ms)
{
    if (!stock->is_low && runs_low(stock, now_ms) && wake(cache, &cache->prefetcher, prefetch)) {
        stock->is_low = true;
        stock->users++;
        STAILQ_INSERT_TAIL(&cache->low, stock, next_low);
    }
}

/* A failure is not reported: if it lasts, the caller that finds the stock empty meets it too. */
static void refill(struct cache *cache, struct stock *stock)
{
    int64_t now_ms = thread_now_ms();
    if (!runs_low(stock, now_ms)) {
        return;
    }
    struct order order = {
        .kind = stock->kind, .count = stock_target(stock, now_ms), .impatient = true};
    struct batch *unwanted = nullptr;
    if (fetch(cache, stock, &order, &unwanted) != FIRN_OK || unwanted) {
        stock->prefetch_after_ms = thread_now_ms() + PREFETCH_RETRY_MS;
    }
    batch_free(unwanted);
}

static void *prefetch(void *argument)
{
    struct cache *cache = argument;
    pthread_mutex_lock(&cache->mutex);
    while (!cache->closing) {
        struct stock *stock = STAILQ_FIRST(&cache->low);
        if (!stock) {
            pthread_cond_wait(&cache->prefetcher.wake, &cache->mutex);
            continue;
        }
        STAILQ_REMOVE_HEAD(&cache->low, next_low);
        cache->refilling = stock;
        refill(cache, stock);
        cache->refilling = nullptr;
        stock->is_low = false;
        stock->users--;
        prefetch_if_low(cache, stock, thread_now_ms());
    }
    pthread_mutex_unlock(&cache->mutex);
    return nullptr;
}

/* Frees the stocks that are not in use, so memory follows the kinds of the last few seconds. */
static void drop_idle_stocks(struct cache *cache, int64_t now_ms)
{
    for (size_t i = 0; i < BUCKETS; i++) {
        for (struct stock *stock = LIST_FIRST(&cache->buckets[i]), *next; stock; stock = next) {
            next = LIST_NEXT(stock, neighbours);
            stock_drop_expired(stock, now_ms);
            if (stock->users == 0 && stock->count == 0 &&
                now_ms - stock->demand.at_ms >= SWEEP_INTERVAL_MS) {
                LIST_REMOVE(stock, neighbours);
                stock_free(stock);
                cache->stock_count--;
            }
        }
    }
}

static void *sweep(void *argument)
{
    struct cache *cache = argument;
    pthread_mutex_lock(&cache->mutex);
    while (!cache->closing) {
        int64_t now_ms = thread_now_ms();
        if (now_ms >= cache->retire_ms) {
            *cache->tag = fork_next_serial();
            cache->retire_ms = INT64_MAX;
        }
        drop_idle_stocks(cache, now_ms);
        int64_t idle_ms = cache->stock_count > 0 ? SWEEP_INTERVAL_MS : INT32_MAX;
        thread_wait_until(&cache->sweeper.wake, &cache->mutex,
                          MIN(cache->retire_ms, now_ms + idle_ms));
    }
    pthread_mutex_unlock(&cache->mutex);
    return nullptr;
}

/* nullptr without memory. */
static struct stock *find_stock(struct cache *cache, const char *kind)
{
    size_t hash = 0;
    for (const char *at = kind; *at; at++) {
        hash = hash * 31 + (unsigned char)*at;
    }
    struct stocks *bucket = &cache->buckets[hash % BUCKETS];
    struct stock *stock;
    LIST_FOREACH (stock, bucket, neighbours) {
        if (strcmp(stock->kind, kind) == 0) {
            return stock;
        }
    }
    stock = stock_new(kind, cache->settings->max_age_ms);
    if (stock) {
        LIST_INSERT_HEAD(bucket, stock, neighbours);
        if (cache->stock_count++ == 0) {
            wake(cache, &cache->sweeper, sweep);
        }
    }
    return stock;
}

static struct order order_for(const struct draw *draw, uint64_t count)
{
    return (struct order){.kind = draw->kind,
                          .count = count,
                          .without_user = draw->without_user,
                          .deadline_ms = draw->deadline_ms};
}

/* Waits until the stock has IDs, or the draw has its own. Keeps *now_ms current. */
static firn_status await_ids(struct cache *cache, struct stock *stock, struct draw *draw,
                             int64_t *now_ms)
{
    for (;; *now_ms = thread_now_ms()) {
        stock_drop_expired(stock, *now_ms);
        if (draw->own || stock->count > 0) {
            return FIRN_OK;
        }
        if (*now_ms >= draw->deadline_ms) {
            return exchange_fail_late(cache->router, FIRN_DEADLINE_EXCEEDED);
        }
        if (stock->fetching) {
            stock->awaited += draw->needed;
            thread_wait_until(&stock->fetched, &cache->mutex, draw->deadline_ms);
            stock->awaited -= draw->needed;
            continue;
        }
        uint64_t count = draw->needed + (stock->policy == STOCK_CACHED ? stock->awaited : 0);
        uint64_t target = stock_target(stock, *now_ms);
        struct order order = order_for(draw, MAX(count, target));
        firn_status status = fetch(cache, stock, &order, &draw->own);
        if (status) {
            return status;
        }
    }
}

static struct run hand_out(struct cache *cache, struct stock *stock, struct draw *draw,
                           int64_t now_ms)
{
    bool may_keep = stock->awaited == 0 && cache->sweeper.started;
    uint64_t spare = stock_spare(stock, draw->taken, now_ms);
    uint64_t most = draw->needed + (may_keep ? spare : 0);
    struct run run = stock_take(stock, most, draw->texts, draw->texts_size);

    if (!draw->counted) {
        draw->counted = true;
        demand_level(&stock->demand, now_ms, stock->window_ms);
        demand_add(&stock->demand, MAX(run.count, draw->needed));
        demand_add(draw->taken, MAX(run.count, draw->needed));
    }
    if (run.count > draw->needed && run.expires_ms < cache->retire_ms) {
        cache->retire_ms = run.expires_ms;
        wake(cache, &cache->sweeper, sweep);
    }
    draw->tag = *cache->tag;
    prefetch_if_low(cache, stock, now_ms);
    return run;
}

/* Sets *run, or else draw->own. */
static firn_status draw_from_stock(struct cache *cache, struct draw *draw, struct run *run,
                                   int64_t now_ms)
{
    struct stock *stock = find_stock(cache, draw->kind);
    if (!stock) {
        return FAIL_NO_MEMORY();
    }
    stock->users++;
    firn_status status = await_ids(cache, stock, draw, &now_ms);
    if (!status && !draw->own) {
        *run = hand_out(cache, stock, draw, now_ms);
    }
    stock->users--;
    return status;
}

/* The daemons may be well, and the call just too large for its deadline. */
static firn_status fail_midway(const struct draw *draw, firn_status status)
{
    if (thread_now_ms() < draw->deadline_ms) {
        return status;
    }
    return FAIL(FIRN_DEADLINE_EXCEEDED,
                "time ran out with some IDs drawn and %" PRIu64 " to go (%s)", draw->needed,
                firn_last_error());
}

firn_status cache_draw(struct cache *cache, struct draw *draw, struct run *run)
{
    int64_t now_ms = thread_now_ms();
    bool has_begun = draw->deadline_ms != 0;
    if (!has_begun) {
        draw->deadline_ms = now_ms + cache->settings->timeout_ms;
    }
    firn_status status = FIRN_OK;
    if (!draw->own && cache->settings->no_cache) {
        struct order order = order_for(draw, draw->needed);
        status = batch_fetch(cache->router, &order, &draw->own);
    } else if (!draw->own) {
        pthread_mutex_lock(&cache->mutex);
        status = draw_from_stock(cache, draw, run, now_ms);
        pthread_mutex_unlock(&cache->mutex);
    }
    if (status) {
        return has_begun ? fail_midway(draw, status) : status;
    }
    if (draw->own) {
        *run = batch_take(draw->own, draw->needed, draw->texts, draw->texts_size);
        run->expires_ms = 0;
        if (draw->own->count == 0) {
            cache_end_draw(draw);
        }
    }
    draw->needed -= MIN(run->count, draw->needed);
    return FIRN_OK;
}

void cache_end_draw(struct draw *draw)
{
    batch_free(draw->own);
    draw->own = nullptr;
}

struct cache *cache_new(struct router *router, _Atomic uint64_t *tag)
{
    struct cache *cache = calloc(1, sizeof *cache);
    if (cache) {
        cache->router = router;
        cache->settings = router_settings(router);
        cache->tag = tag;
        cache->retire_ms = INT64_MAX;
        STAILQ_INIT(&cache->low);
        pthread_mutex_init(&cache->mutex, nullptr);
        thread_cond_init(&cache->prefetcher.wake);
        thread_cond_init(&cache->sweeper.wake);
    }
    return cache;
}

static void stop(struct worker *worker)
{
    pthread_cond_signal(&worker->wake);
    if (worker->started) {
        pthread_join(worker->thread, nullptr);
    }
    pthread_cond_destroy(&worker->wake);
}

void cache_free(struct cache *cache)
{
    if (!cache) {
        return;
    }
    pthread_mutex_lock(&cache->mutex);
    cache->closing = true;
    int64_t until_ms = thread_now_ms() + CLOSE_GRACE_MS;
    while (cache->refilling &&
           thread_wait_until(&cache->refilling->fetched, &cache->mutex, until_ms)) {
    }
    pthread_mutex_unlock(&cache->mutex);
    router_interrupt(cache->router);
    stop(&cache->prefetcher);
    stop(&cache->sweeper);
    for (size_t i = 0; i < BUCKETS; i++) {
        for (struct stock *stock = LIST_FIRST(&cache->buckets[i]), *next; stock; stock = next) {
            next = LIST_NEXT(stock, neighbours);
            stock_free(stock);
        }
    }
    pthread_mutex_destroy(&cache->mutex);
    free(cache);
}
