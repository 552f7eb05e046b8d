#include "lease/supply.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/meter.h"
#include "base/random.h"

enum {
    DEMAND_WINDOW_MS = 2000,
    RANGES_PER_SLOT = 3, /* the ranges of lost leases stay usable beside the new ones */
    MAX_RUNS = 1 << 18,  /* as many as fit in a reply */
};

struct supply {
    const struct layout *layout;
    int64_t max_lag_ms;

    pthread_mutex_t mutex;
    struct allocator allocator;
    struct meter demand;

    /* Copies of the keeper's. */
    struct cluster_time time;
    struct error problem;
    int64_t refused_difference_ms;
    int free_slots;
    int holding_count;
    struct holding *holdings;
};

struct supply *supply_create(const struct layout *layout, int max_slots, int64_t max_lag_ms)
{
    struct supply *supply = memory_zeroed(sizeof *supply);
    size_t capacity = RANGES_PER_SLOT * (size_t)max_slots;
    supply->layout = layout;
    supply->max_lag_ms = max_lag_ms;
    supply->demand.window_ms = DEMAND_WINDOW_MS;
    supply->free_slots = -1;
    supply->holdings = memory_zeroed((size_t)max_slots * sizeof *supply->holdings);
    allocator_init(&supply->allocator, layout, memory_zeroed(capacity * sizeof(struct slot_range)),
                   capacity);
    pthread_mutex_init(&supply->mutex, nullptr);
    return supply;
}

void supply_destroy(struct supply *supply)
{
    pthread_mutex_destroy(&supply->mutex);
    free(supply->allocator.ranges);
    free(supply->holdings);
    free(supply);
}

void supply_update(struct supply *supply, const struct keeper *keeper)
{
    pthread_mutex_lock(&supply->mutex);
    keeper_supply(keeper, &supply->allocator);
    supply->time = keeper->time;
    supply->problem = keeper->problem;
    supply->refused_difference_ms = keeper->refused_difference_ms;
    supply->free_slots = keeper->free_slots;
    supply->holding_count = keeper->holding_count;
    memcpy(supply->holdings, keeper->holdings,
           (size_t)keeper->holding_count * sizeof *keeper->holdings);
    pthread_mutex_unlock(&supply->mutex);
}

/* From here to supply_time, the mutex is held. */

static const char *hindrance(const struct supply *supply)
{
    if (supply->problem.status != STATUS_OK) {
        return supply->problem.message;
    }
    return supply->time.known ? "a new lease comes into force 3 s after it is granted"
                              : "waiting for Redis";
}

static bool refuse_unready(const struct supply *supply, struct error *error)
{
    return error_set(error, STATUS_UNAVAILABLE, "not ready: %s", hindrance(supply));
}

static bool read_time(const struct supply *supply, int64_t boot_ms, int64_t *now_ms,
                      struct error *error)
{
    if (!supply->time.known) {
        return refuse_unready(supply, error);
    }
    *now_ms = cluster_time_now(&supply->time, boot_ms);
    return true;
}

static bool check_stock(const struct supply *supply, int64_t now_ms, uint32_t needed,
                        struct error *error)
{
    if (!layout_check_time(supply->layout, now_ms, error)) {
        return false;
    }
    if (!allocator_on_reserve(&supply->allocator, now_ms)) {
        return true;
    }
    if (supply->allocator.range_count == 0) {
        return refuse_unready(supply, error);
    }
    struct allocator_stock stock = allocator_stock(&supply->allocator, now_ms);
    if (stock.reserve == 0 && needed > 0) {
        return error_set(error, STATUS_UNAVAILABLE, "the reserve is used up: %s",
                         hindrance(supply));
    }
    if (stock.reserve < needed) {
        return error_set(error, STATUS_UNAVAILABLE, "the reserve has only %" PRIu64 " IDs left: %s",
                         stock.reserve, hindrance(supply));
    }
    if (stock.lag_ms > supply->max_lag_ms) {
        return error_set(error, STATUS_UNAVAILABLE,
                         "IDs would be %" PRId64 " s behind the clock, which is past max_lag: %s",
                         stock.lag_ms / 1000, hindrance(supply));
    }
    return true;
}

static void append_run(struct snowflakes *taken, struct id_run run, struct arena *arena)
{
    if (taken->run_count == taken->run_capacity) {
        taken->run_capacity = MAX(4 * taken->run_capacity, 4);
        struct id_run *runs = arena_alloc(arena, taken->run_capacity * sizeof *runs);
        for (size_t i = 0; i < taken->run_count; i++) {
            runs[i] = taken->runs[i];
        }
        taken->runs = runs;
    }
    taken->runs[taken->run_count++] = run;
    taken->count += run.count;
}

static bool take_runs(struct supply *supply, int64_t now_ms, uint32_t count, uint32_t random,
                      struct arena *arena, struct snowflakes *taken, struct error *error)
{
    allocator_follow_clock(&supply->allocator, now_ms, count - taken->count, random);
    while (taken->count < count) {
        if (taken->run_count == MAX_RUNS) {
            return error_set(error, STATUS_RESOURCE_EXHAUSTED,
                             "that many IDs make more than %d runs; ask for fewer", MAX_RUNS);
        }
        struct id_run run = allocator_take(&supply->allocator, now_ms, count - taken->count);
        if (run.count == 0) {
            break;
        }
        append_run(taken, run, arena);
    }
    taken->stock = allocator_stock(&supply->allocator, now_ms);
    return true;
}

bool supply_time(struct supply *supply, int64_t *now_ms, struct error *error)
{
    pthread_mutex_lock(&supply->mutex);
    bool known = read_time(supply, clock_boot_ms(), now_ms, error);
    pthread_mutex_unlock(&supply->mutex);
    return known;
}

bool supply_take(struct supply *supply, uint32_t least, uint32_t count, struct arena *arena,
                 struct snowflakes *taken, struct error *error)
{
    uint32_t before = taken->count, random;
    random_fill(&random, sizeof random);
    int64_t now_ms = 0;
    pthread_mutex_lock(&supply->mutex);
    int64_t boot_ms = clock_boot_ms();
    bool ok = read_time(supply, boot_ms, &now_ms, error) &&
              check_stock(supply, now_ms, least - before, error) &&
              take_runs(supply, now_ms, count, random, arena, taken, error);
    meter_add(&supply->demand, boot_ms, taken->count - before);
    pthread_mutex_unlock(&supply->mutex);
    return ok;
}

bool supply_ready(struct supply *supply, struct error *why)
{
    int64_t now_ms = 0;
    pthread_mutex_lock(&supply->mutex);
    bool ready =
        read_time(supply, clock_boot_ms(), &now_ms, why) && check_stock(supply, now_ms, 1, why);
    pthread_mutex_unlock(&supply->mutex);
    return ready;
}

double supply_ids_per_second(struct supply *supply)
{
    pthread_mutex_lock(&supply->mutex);
    double rate = meter_per_second(&supply->demand, clock_boot_ms());
    pthread_mutex_unlock(&supply->mutex);
    return rate;
}

static void list_live_slots(const struct supply *supply, int64_t now_ms,
                            struct supply_status *status)
{
    for (int i = 0; i < supply->holding_count; i++) {
        const struct holding *holding = &supply->holdings[i];
        /* A new lease has no `until` of use before the first renewal after its start. */
        if (now_ms <= MAX(holding->renewed_until_ms, holding->from_ms + 2 * KEEPER_RENEWAL_MS)) {
            status->slots[status->slot_count++] = (uint32_t)holding->slot;
        }
    }
}

void supply_status(struct supply *supply, struct supply_status *status)
{
    int64_t now_ms = 0;
    pthread_mutex_lock(&supply->mutex);
    int64_t boot_ms = clock_boot_ms();
    *status = (struct supply_status){
        .problem = supply->problem,
        .ids_per_second = meter_per_second(&supply->demand, boot_ms),
        .free_slots = supply->free_slots,
    };
    if (read_time(supply, boot_ms, &now_ms, &status->problem)) {
        status->ready = check_stock(supply, now_ms, 1, &status->problem);
        status->clock_difference_ms = now_ms - clock_wall_ms();
        if (supply->allocator.range_count > 0) {
            status->stock = allocator_stock(&supply->allocator, now_ms);
        }
        status->lag_left_ms = MAX(supply->max_lag_ms - status->stock.lag_ms, 0);
        list_live_slots(supply, now_ms, status);
    }
    if (supply->refused_difference_ms != 0) {
        status->clock_difference_ms = supply->refused_difference_ms;
    }
    pthread_mutex_unlock(&supply->mutex);
}
