#include "issue/issuer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include <event2/event.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/meter.h"
#include "counters/daily.h"
#include "issue/lobby.h"
#include "observe/metrics.h"
#include "wire/limits.h"

enum {
    UPKEEP_INTERVAL_MS = 1000,
    RATE_WINDOW_MS = 10000,
    MAX_LIFETIME_MS = 3600 * 1000,
    MAX_RESERVE_SECONDS = 24 * 3600,
};

/* What the issuer keeps for each kind. */
struct source {
    struct daily *daily; /* if it has a {seq} */
    struct series *issued;
    int64_t metered;
    struct meter rate;
};

struct issuer {
    struct loop *loop;
    const struct kinds *kinds;
    struct supply *supply;
    struct counters *counters;
    struct source *sources;
    struct series *counter_ids;
    struct lobby *lobby;
    struct event *upkeep;
};

static bool take_snowflakes(struct draw *draw, struct error *error)
{
    struct snowflakes *taken = &draw->snowflakes;
    uint32_t least = draw->partial ? 1 : draw->count;
    if (!supply_take(draw->issuer->supply, least, draw->count, draw->arena, taken, error)) {
        return false;
    }
    draw->taken = taken->count >= least ? taken->count : 0;
    draw->lag_ms = taken->stock.lag_ms;
    draw->reserve = taken->stock.reserve;
    return true;
}

static bool take_numbers(struct draw *draw, struct error *error)
{
    bool ok =
        sequence_take(draw->sequence, draw->day, clock_boot_ms(), draw->partial ? 1 : draw->count,
                      draw->count, draw->arena, &draw->numbers, error);
    draw->taken = draw->numbers.count;
    draw->reserve = (uint64_t)draw->numbers.reserve;
    return ok;
}

static bool read_day(struct draw *draw, bool dated, struct error *error)
{
    int64_t now_ms;
    if (!supply_time(draw->issuer->supply, &now_ms, error)) {
        return false;
    }
    draw->day = calendar_day(now_ms);
    if (dated) {
        draw->lifetime_ms = MIN(draw->lifetime_ms, draw->day.end_ms - now_ms);
    }
    return true;
}

/* Leaves `taken` at 0 if the draw must wait. */
static bool take(struct draw *draw, struct error *error)
{
    const struct template_needs *needs = template_needs(draw->template);
    draw->lifetime_ms = draw->counter ? COUNTER_FRESH_MS : MAX_LIFETIME_MS;
    if ((needs->date || needs->number) && !read_day(draw, needs->date, error)) {
        return false;
    }
    if (needs->snowflake) {
        return take_snowflakes(draw, error);
    }
    if (needs->number) {
        return take_numbers(draw, error);
    }
    draw->taken = draw->count;
    draw->reserve = INT64_MAX;
    return true;
}

static void finish(struct draw *draw, const struct error *error)
{
    if (!error) {
        series_add(draw->issued, draw->taken);
    }
    draw->done(draw, error);
}

/* Ends the draw, unless it must wait. */
static bool attempt(struct draw *draw)
{
    struct error error;
    bool ok = take(draw, &error);
    if (ok && draw->taken == 0) {
        if (clock_boot_ms() < draw->deadline_ms) {
            return false;
        }
        ok = error_set(&error, STATUS_DEADLINE_EXCEEDED,
                       "the deadline passed before %" PRIu32 " IDs could be issued", draw->count);
    }
    finish(draw, ok ? nullptr : &error);
    return true;
}

static void serve(struct draw *draw)
{
    if (!attempt(draw)) {
        lobby_enter(draw->issuer->lobby, draw);
    }
}

/* Refuses what cannot succeed, before any number is spent on it. */
static bool admit(struct draw *draw, struct error *error)
{
    const struct template_needs *needs = template_needs(draw->template);
    const char *fault =
        needs->user && draw->form == DRAW_TEXT ? text_user_fault(draw->user) : nullptr;
    if (fault) {
        return error_set(error, STATUS_INVALID_ARGUMENT, "kind \"%s\": %s", draw->kind, fault);
    }
    if (draw->form == DRAW_NUMBERS) {
        return true;
    }
    if (draw->partial) {
        draw->count = MIN(draw->count, draw_most_that_fit(draw));
    }
    return draw_check_size(draw, error);
}

static void on_uncached(struct store_query *query, const struct error *error)
{
    struct draw *draw = query->context;
    if (!error) {
        draw->numbers = (struct numbers){&query->records->taken, 1, draw->count, 0};
        draw->taken = draw->count;
        draw->day = query->day;
    }
    finish(draw, error);
}

static void on_counter(struct store_query *query, const struct error *cause)
{
    struct draw *draw = query->context;
    struct error error;
    if (cause) {
        error = *cause;
        kinds_explain_lookup(draw->issuer->kinds, draw->kind, &error);
        finish(draw, &error);
        return;
    }
    const struct counter *counter = draw->counter->found;
    draw->template = counter->template;
    draw->sequence = counter->sequence;
    draw->step = counter->record.step;
    draw->uncached = counter->record.uncached;
    if (!admit(draw, &error)) {
        finish(draw, &error);
    } else if (draw->uncached) {
        query->done = on_uncached;
        counters_take(draw->issuer->counters, draw->count, draw->counter);
    } else {
        serve(draw);
    }
}

static void find_counter(void *context)
{
    struct draw *draw = context;
    struct store_query model = {.name = draw->kind,
                                .arena = draw->arena,
                                .deadline_ms = draw->deadline_ms,
                                .done = on_counter,
                                .context = draw};
    struct error error;
    draw->issued = draw->issuer->counter_ids;
    draw->counter = counters_new_query(model, draw->issuer->supply, &error);
    if (draw->counter) {
        counters_find(draw->issuer->counters, draw->counter);
    } else {
        finish(draw, &error);
    }
}

void issuer_draw(struct issuer *issuer, struct draw *draw)
{
    const struct kind *kind =
        draw->form == DRAW_NUMBERS ? issuer->kinds->items : kinds_find(issuer->kinds, draw->kind);
    draw->issuer = issuer;
    if (!kind) {
        draw->task = (struct loop_task){.run = find_counter, .context = draw};
        loop_call(issuer->loop, &draw->task);
        return;
    }
    struct source *source = &issuer->sources[kind - issuer->kinds->items];
    draw->template = kind->template;
    draw->sequence = source->daily ? daily_sequence(source->daily) : nullptr;
    draw->step = 1;
    draw->issued = source->issued;
    struct error error;
    if (admit(draw, &error)) {
        serve(draw);
    } else {
        finish(draw, &error);
    }
}

static int64_t prefetch(struct issuer *issuer, struct source *source)
{
    int64_t now_ms;
    struct error ignored;
    bool possible = source->daily && supply_time(issuer->supply, &now_ms, &ignored);
    return possible ? daily_prefetch(source->daily, now_ms) : 0;
}

static void measure(struct source *source)
{
    int64_t issued = series_total(source->issued);
    meter_add(&source->rate, clock_boot_ms(), issued - source->metered);
    source->metered = issued;
}

static void on_upkeep(evutil_socket_t, short, void *context)
{
    struct issuer *issuer = context;
    for (size_t i = 0; i < issuer->kinds->count; i++) {
        measure(&issuer->sources[i]);
        prefetch(issuer, &issuer->sources[i]);
    }
}

struct kind_status issuer_status(struct issuer *issuer, const struct kind *kind,
                                 const struct supply_status *supply)
{
    struct source *source = &issuer->sources[kind - issuer->kinds->items];
    measure(source);
    struct kind_status status = {
        .issued = (uint64_t)source->metered,
        .ids_per_second = meter_per_second(&source->rate, clock_boot_ms()),
        .reserve = source->daily ? (uint64_t)prefetch(issuer, source) : INT64_MAX,
    };
    double drain_per_second = status.ids_per_second;
    double most_seconds = MAX_RESERVE_SECONDS;
    if (template_needs(kind->template)->snowflake) {
        status.reserve = supply->ready ? supply->stock.reserve : 0;
        drain_per_second = supply->ids_per_second; /* all such kinds share the one supply */
        most_seconds = MIN(most_seconds, (double)supply->lag_left_ms / 1000);
    }
    status.reserve_seconds =
        MIN((double)status.reserve / MAX(drain_per_second, 1e-9), most_seconds);
    return status;
}

struct issuer *issuer_create(struct loop *loop, const struct kinds *kinds, struct leases *leases,
                             struct counters *counters, int64_t min_block)
{
    struct issuer *issuer = memory_zeroed(sizeof *issuer);
    *issuer = (struct issuer){
        .loop = loop,
        .kinds = kinds,
        .supply = leases_supply(leases),
        .counters = counters,
        .sources = memory_zeroed(kinds->count * sizeof *issuer->sources),
        .counter_ids = metrics_series(METRIC_IDS, "counter"),
        .lobby = lobby_create(loop, attempt),
        .upkeep = memory_required(event_new(loop_base(loop), -1, EV_PERSIST, on_upkeep, issuer)),
    };
    for (size_t i = 0; i < kinds->count; i++) {
        const struct template *template = kinds->items[i].template;
        struct source *source = &issuer->sources[i];
        source->issued = metrics_series(METRIC_IDS, kinds->items[i].name);
        source->rate.window_ms = RATE_WINDOW_MS;
        if (template_needs(template)->number) {
            source->daily = daily_create(leases, template_pattern(template), min_block);
        }
    }
    struct timeval interval = clock_timeval(UPKEEP_INTERVAL_MS);
    event_add(issuer->upkeep, &interval);
    return issuer;
}

void issuer_destroy(struct issuer *issuer)
{
    for (size_t i = 0; i < issuer->kinds->count; i++) {
        if (issuer->sources[i].daily) {
            daily_destroy(issuer->sources[i].daily);
        }
    }
    event_free(issuer->upkeep);
    lobby_destroy(issuer->lobby);
    free(issuer->sources);
    free(issuer);
}
