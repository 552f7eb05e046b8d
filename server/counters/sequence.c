#include "counters/sequence.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/meter.h"
#include "counters/period.h"

enum {
    MAX_BLOCKS = 32,
    DEMAND_WINDOW_MS = 60000,
    RETRY_MS = 250, /* after an order has failed */
};

static constexpr double STOCK_SECONDS = 600;

/* The numbers of one period. */
struct stock {
    int64_t period; /* -1 while unused */
    struct block blocks[MAX_BLOCKS];
    size_t block_count;
    int64_t count;
    int64_t highest_seen, floor;
    bool ordering;
    struct sequence_order order;
    int64_t retry_boot_ms;
    struct error failure;
};

struct sequence {
    struct sequence_options options;
    pthread_mutex_t mutex;
    struct meter demand;
    struct stock stocks[SEQUENCE_PERIODS];
};

struct sequence *sequence_create(const struct sequence_options *options)
{
    struct sequence *sequence = memory_zeroed(sizeof *sequence);
    sequence->options = *options;
    sequence->demand.window_ms = DEMAND_WINDOW_MS;
    sequence->stocks[0].period = sequence->stocks[1].period = -1;
    pthread_mutex_init(&sequence->mutex, nullptr);
    return sequence;
}

void sequence_destroy(struct sequence *sequence)
{
    pthread_mutex_destroy(&sequence->mutex);
    free(sequence);
}

/* A new period takes the older one's place. nullptr if it cannot yet, or if `day` is long past. */
static struct stock *find_stock(struct sequence *sequence, struct day day)
{
    int64_t period = period_of(sequence->options.restart, day.date);
    struct stock *stocks = sequence->stocks;
    if (stocks[0].period == period || stocks[1].period == period) {
        return &stocks[stocks[1].period == period];
    }
    struct stock *older = &stocks[stocks[1].period < stocks[0].period];
    if (older->ordering || period < older->period) {
        return nullptr;
    }
    *older = (struct stock){.period = period, .highest_seen = -1, .floor = -1};
    return older;
}

/* Cuts up to `count` numbers off the first block. */
static struct block cut(struct stock *stock, int64_t count, int64_t step)
{
    struct block *first = &stock->blocks[0];
    struct block part = {first->first, MIN(count, first->count), first->granted_ms};
    first->first += part.count * step;
    first->count -= part.count;
    stock->count -= part.count;
    if (first->count == 0) {
        memmove(first, first + 1, --stock->block_count * sizeof *first);
    }
    return part;
}

static void drop_to_floor(struct stock *stock, int64_t step)
{
    while (stock->block_count > 0 && stock->blocks[0].first <= stock->floor) {
        cut(stock, (stock->floor - stock->blocks[0].first) / step + 1, step);
    }
}

/* The order to place, if it is time for one. `needed` is what a caller is waiting for. */
static struct sequence_order *plan_order(struct sequence *sequence, struct stock *stock,
                                         struct day day, int64_t boot_ms, int64_t needed)
{
    int64_t target = (int64_t)(meter_per_second(&sequence->demand, boot_ms) * STOCK_SECONDS);
    target = MAX(target, sequence->options.min_block);
    if (stock->ordering || boot_ms < stock->retry_boot_ms ||
        (needed == 0 && stock->count * 2 >= target)) {
        return nullptr;
    }
    stock->ordering = true;
    stock->order = (struct sequence_order){
        .sequence = sequence,
        .context = sequence->options.context,
        .index = (int)(stock - sequence->stocks),
        .day = day,
        .count = MAX(MAX(target - stock->count, sequence->options.min_block), needed),
        .highest_seen = stock->highest_seen,
    };
    return &stock->order;
}

static void unlock_and_order(struct sequence *sequence, struct sequence_order *order)
{
    pthread_mutex_unlock(&sequence->mutex);
    if (order) {
        sequence->options.fetch(order);
    }
}

static void hand_out(struct stock *stock, int64_t step, uint32_t count, struct arena *arena,
                     struct numbers *taken)
{
    taken->blocks = arena_alloc(arena, stock->block_count * sizeof *taken->blocks);
    while (taken->count < count && stock->count > 0) {
        struct block part = cut(stock, count - taken->count, step);
        taken->blocks[taken->block_count++] = part;
        taken->count += (uint32_t)part.count;
    }
    taken->reserve = stock->count;
}

bool sequence_take(struct sequence *sequence, struct day day, int64_t boot_ms, uint32_t least,
                   uint32_t count, struct arena *arena, struct numbers *taken, struct error *error)
{
    *taken = (struct numbers){};
    bool failed = false;
    struct sequence_order *order = nullptr;
    pthread_mutex_lock(&sequence->mutex);
    struct stock *stock = find_stock(sequence, day);
    if (stock && stock->count >= least) {
        hand_out(stock, sequence->options.step, count, arena, taken);
        meter_add(&sequence->demand, boot_ms, taken->count);
        order = plan_order(sequence, stock, day, boot_ms, 0);
    } else if (stock && boot_ms < stock->retry_boot_ms) {
        *error = stock->failure;
        failed = true;
    } else if (stock) {
        order = plan_order(sequence, stock, day, boot_ms, count);
    }
    unlock_and_order(sequence, order);
    return !failed;
}

int64_t sequence_prefetch(struct sequence *sequence, struct day day, int64_t boot_ms)
{
    pthread_mutex_lock(&sequence->mutex);
    struct stock *stock = find_stock(sequence, day);
    int64_t count = stock ? stock->count : 0;
    unlock_and_order(sequence, stock ? plan_order(sequence, stock, day, boot_ms, 0) : nullptr);
    return count;
}

void sequence_deliver(struct sequence_order *order, struct block block)
{
    struct sequence *sequence = order->sequence;
    struct stock *stock = &sequence->stocks[order->index];
    int64_t step = sequence->options.step;
    pthread_mutex_lock(&sequence->mutex);
    assert(stock->ordering && block.count > 0 && block.first > stock->highest_seen);
    if (stock->block_count == MAX_BLOCKS) {
        cut(stock, INT64_MAX, step);
    }
    stock->blocks[stock->block_count++] = block;
    stock->count += block.count;
    stock->highest_seen = block.first + (block.count - 1) * step;
    stock->ordering = false;
    drop_to_floor(stock, step);
    pthread_mutex_unlock(&sequence->mutex);
}

void sequence_fail(struct sequence_order *order, int64_t boot_ms, const struct error *error)
{
    struct sequence *sequence = order->sequence;
    struct stock *stock = &sequence->stocks[order->index];
    pthread_mutex_lock(&sequence->mutex);
    stock->failure = *error;
    stock->retry_boot_ms = boot_ms + RETRY_MS;
    stock->ordering = false;
    pthread_mutex_unlock(&sequence->mutex);
}

void sequence_raise(struct sequence *sequence, struct day day, int64_t floor)
{
    pthread_mutex_lock(&sequence->mutex);
    struct stock *stock = find_stock(sequence, day);
    if (stock) {
        stock->floor = MAX(stock->floor, floor);
        drop_to_floor(stock, sequence->options.step);
    }
    pthread_mutex_unlock(&sequence->mutex);
}
