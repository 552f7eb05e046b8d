#include "counters/daily.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/memory.h"
#include "counters/period.h"

enum {
    HOUR_MS = 3600 * 1000,
    LOOKAHEAD_MS = 5 * 60 * 1000,
    KEPT_MS = 7 * 24 * HOUR_MS, /* how long Redis keeps a past date's counter */
};

struct daily {
    struct leases *leases;
    const char *pattern;
    struct sequence *sequence;
    struct block_order orders[SEQUENCE_PERIODS];
};

static void on_block(struct block_order *block, const struct error *cause)
{
    struct sequence_order *order = block->context;
    struct error error;
    if (cause) {
        error_set(&error, STATUS_UNAVAILABLE, "too few of today's numbers are left: %s",
                  cause->message);
    } else if (block->granted_ms < order->day.start_ms - HOUR_MS ||
               block->granted_ms > order->day.end_ms + HOUR_MS) {
        /* {code} comes round every 29 hours, so one date's grants must all be closer than that. */
        error_set(&error, STATUS_UNAVAILABLE,
                  "Redis's clock shows another date than this daemon's");
    } else {
        sequence_deliver(order, (struct block){block->first, order->count, block->granted_ms});
        return;
    }
    sequence_fail(order, clock_boot_ms(), &error);
}

static void fetch(struct sequence_order *order)
{
    struct daily *daily = order->context;
    struct block_order *block = &daily->orders[order->index];
    /* One of the two clocks may be far ahead, and must not prune a date that is in use. */
    int64_t oldest_ms = MIN(order->day.start_ms, clock_wall_ms()) - KEPT_MS;
    block->request = (struct block_request){
        .template = daily->pattern,
        .date = period_of(RESTART_DAILY, order->day.date),
        .oldest_date = period_of(RESTART_DAILY, calendar_day(oldest_ms).date),
        .count = order->count,
        .highest_seen = MAX(order->highest_seen, 0),
    };
    block->done = on_block;
    block->context = order;
    leases_order_block(daily->leases, block);
}

struct daily *daily_create(struct leases *leases, const char *pattern, int64_t min_block)
{
    struct daily *daily = memory_zeroed(sizeof *daily);
    daily->leases = leases;
    daily->pattern = pattern;
    daily->sequence = sequence_create(&(struct sequence_options){
        .restart = RESTART_DAILY,
        .step = 1,
        .min_block = min_block,
        .fetch = fetch,
        .context = daily,
    });
    return daily;
}

void daily_destroy(struct daily *daily)
{
    sequence_destroy(daily->sequence);
    free(daily);
}

struct sequence *daily_sequence(const struct daily *daily)
{
    return daily->sequence;
}

int64_t daily_prefetch(struct daily *daily, int64_t now_ms)
{
    struct day today = calendar_day(now_ms);
    int64_t count = sequence_prefetch(daily->sequence, today, clock_boot_ms());
    if (today.end_ms - now_ms < LOOKAHEAD_MS) {
        sequence_prefetch(daily->sequence, calendar_day(today.end_ms), clock_boot_ms());
    }
    return count;
}
