#include "observe/metrics.h"

#include <assert.h>
#include <math.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <event2/buffer.h>

#include "base/memory.h"
#include "observe/process.h"

enum {
    MAX_LABELS = 3,
    LABELS_BYTES = 512,
};

enum type {
    COUNTER,
    GAUGE,
    HISTOGRAM,
};

static const char *const type_names[] = {"counter", "gauge", "histogram"};

static const struct definition {
    const char *name;
    enum type type;
    const char *labels[MAX_LABELS];
    const char *help;
} definitions[METRIC_COUNT] = {
    /* clang-format off */
    [METRIC_BUILD_INFO] = {"build_info", GAUGE, {"version"},
        "Always 1; the label gives the daemon's version."},
    [METRIC_READY] = {"ready", GAUGE, {},
        "1 while the daemon can issue IDs and is not draining."},
    [METRIC_REQUESTS] = {"requests_total", COUNTER, {"transport", "method", "status"},
        "Calls that have ended."},
    [METRIC_REQUEST_DURATION] = {"request_duration_seconds", HISTOGRAM, {"method"},
        "Time from a call's arrival to its answer."},
    [METRIC_CONNECTIONS] = {"connections", GAUGE, {"transport"},
        "Open connections."},
    [METRIC_CONNECTIONS_CUT] = {"connections_cut_total", COUNTER, {"transport", "reason"},
        "Connections that the daemon refused or closed."},
    [METRIC_IDS] = {"ids_total", COUNTER, {"kind"},
        "IDs issued."},
    [METRIC_RESERVE_IDS] = {"reserve_ids", GAUGE, {"kind"},
        "IDs that can still be issued without Redis."},
    [METRIC_RESERVE_SECONDS] = {"reserve_seconds", GAUGE, {"kind"},
        "How long the reserve would last at the recent rate."},
    [METRIC_SLOTS_HELD] = {"slots_held", GAUGE, {},
        "Slots that this daemon holds a lease on."},
    [METRIC_POOL_SLOTS] = {"pool_slots", GAUGE, {},
        "Slots in the pool that this daemon leases from."},
    [METRIC_POOL_FREE_SLOTS] = {"pool_free_slots", GAUGE, {},
        "Slots in that pool that nobody holds."},
    [METRIC_LEASES_LOST] = {"leases_lost_total", COUNTER, {},
        "Leases that could not be renewed."},
    [METRIC_LAG] = {"lag_seconds", GAUGE, {},
        "How far the time in new IDs is behind cluster time."},
    [METRIC_CLOCK_DIFFERENCE] = {"clock_difference_seconds", GAUGE, {},
        "The difference between Redis's clock and this host's."},
    [METRIC_TIME_FIELD_END] = {"time_field_end_timestamp_seconds", GAUGE, {},
        "When the layout's time field runs out, in Unix time."},
    [METRIC_REDIS_DURATION] = {"redis_duration_seconds", HISTOGRAM, {"connection"},
        "Time that Redis took to answer."},
    [METRIC_REDIS_ERRORS] = {"redis_errors_total", COUNTER, {"connection", "kind"},
        "Redis operations that failed."},
    [METRIC_REDIS_BREAKER_OPEN] = {"redis_breaker_open", GAUGE, {"connection"},
        "1 while Redis is known to be down, and calls that need it fail at once."},
    [METRIC_GUARD_BEGINS] = {"guard_begins_total", COUNTER, {"outcome"},
        "Requests that the guard has judged."},
    [METRIC_GUARD_CACHE] = {"guard_cache_lookups_total", COUNTER, {"result"},
        "Lookups in the cache of completed requests."},
    [METRIC_GUARD_CACHE_BYTES] = {"guard_cache_bytes", GAUGE, {},
        "Memory that the cache of completed requests holds."},
    [METRIC_BUCKET_TAKES] = {"bucket_takes_total", COUNTER, {"policy", "outcome"},
        "Attempts to take from a token bucket."},
    [METRIC_STATE_TRANSITIONS] = {"state_transitions_total", COUNTER, {"machine", "outcome"},
        "Attempts to move an entity to another state."},
    [METRIC_RETRY_ERRORS] = {"retry_errors_total", COUNTER, {"tool", "kind"},
        "Calls to the guard, buckets and state machines that failed."},
    /* clang-format on */
};

static const int64_t bounds_us[] = {10,    25,    100,    250,    1000,    2500,    5000,
                                    10000, 25000, 100000, 250000, 1000000, 5000000, INT64_MAX};

/* An update is one or two relaxed atomic operations. Whatever can be worked out when the metrics
 * are read, such as a histogram's count, is left until then. */
struct series {
    const char *labels;    /* as exported: transport="http",status="OK" */
    _Atomic int64_t total; /* in a histogram, of microseconds */
    _Atomic double value;
    _Atomic int64_t buckets[]; /* a histogram's, each on its own */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *trees[METRIC_COUNT]; /* each metric's series, by labels */

static void spell_labels(const struct definition *definition, const char *const *values,
                         char text[LABELS_BYTES])
{
    char *out = text;
    size_t i = 0;
    for (; i < MAX_LABELS && definition->labels[i]; i++) {
        const char *name = definition->labels[i];
        assert(values[i]);
        assert((size_t)(out - text) + strlen(name) + 2 * strlen(values[i]) + 5 <= LABELS_BYTES);
        out = stpcpy(stpcpy(stpcpy(out, i > 0 ? "," : ""), name), "=\"");
        for (const char *in = values[i]; *in; in++) {
            out = stpcpy(out, strchr("\"\\\n", *in) ? "\\" : "");
            *out++ = (char)(*in == '\n' ? 'n' : *in);
        }
        *out++ = '"';
    }
    assert(!values[i]);
    *out = '\0';
}

static int compare_labels(const void *left, const void *right)
{
    return strcmp(((const struct series *)left)->labels, ((const struct series *)right)->labels);
}

struct series *metrics_find(enum metric metric, const char *const *label_values)
{
    const struct definition *definition = &definitions[metric];
    char labels[LABELS_BYTES];
    spell_labels(definition, label_values, labels);

    pthread_mutex_lock(&mutex);
    struct series wanted = {.labels = labels};
    struct series **node = memory_required(tsearch(&wanted, &trees[metric], compare_labels));
    if (*node == &wanted) {
        size_t buckets_bytes = definition->type == HISTOGRAM ? sizeof bounds_us : 0;
        *node = memory_zeroed(sizeof wanted + buckets_bytes);
        (*node)->labels = memory_format("%s", labels);
    }
    struct series *series = *node;
    pthread_mutex_unlock(&mutex);
    return series;
}

void series_add(struct series *series, int64_t amount)
{
    atomic_fetch_add_explicit(&series->total, amount, memory_order_relaxed);
}

int64_t series_total(const struct series *series)
{
    return atomic_load_explicit(&series->total, memory_order_relaxed);
}

void series_set(struct series *series, double value)
{
    atomic_store_explicit(&series->value, value, memory_order_relaxed);
}

void series_observe_us(struct series *series, int64_t duration_us)
{
    size_t bucket = 0;
    while (duration_us > bounds_us[bucket]) {
        bucket++;
    }
    atomic_fetch_add_explicit(&series->buckets[bucket], 1, memory_order_relaxed);
    if (duration_us > 0) {
        series_add(series, duration_us);
    }
}

struct writer {
    struct evbuffer *out;
    const struct definition *definition;
};

static void write_sample(const struct writer *writer, const char *suffix, const char *labels,
                         double value)
{
    evbuffer_add_printf(writer->out, "firn_%s%s%s%s%s ", writer->definition->name, suffix,
                        *labels ? "{" : "", labels, *labels ? "}" : "");
    if (isinf(value)) {
        evbuffer_add_printf(writer->out, "%cInf\n", value > 0 ? '+' : '-');
    } else {
        evbuffer_add_printf(writer->out, "%.15g\n", value);
    }
}

static void write_histogram(const struct writer *writer, const struct series *series)
{
    int64_t count = 0;
    for (size_t i = 0; i < COUNT_OF(bounds_us); i++) {
        char bound[16] = "+Inf";
        if (bounds_us[i] != INT64_MAX) {
            snprintf(bound, sizeof bound, "%g", (double)bounds_us[i] / 1e6);
        }
        char labels[LABELS_BYTES + 2 * sizeof bound];
        snprintf(labels, sizeof labels, "%s,le=\"%s\"", series->labels, bound);
        count += atomic_load_explicit(&series->buckets[i], memory_order_relaxed);
        write_sample(writer, "_bucket", labels, (double)count);
    }
    write_sample(writer, "_sum", series->labels, (double)series_total(series) / 1e6);
    write_sample(writer, "_count", series->labels, (double)count);
}

static void write_series(const void *node, VISIT visit, void *context)
{
    const struct writer *writer = context;
    const struct series *series = *(const struct series *const *)node;
    if (visit != postorder && visit != leaf) {
        return;
    }
    if (writer->definition->type == HISTOGRAM) {
        write_histogram(writer, series);
    } else {
        double value = atomic_load_explicit(&series->value, memory_order_relaxed);
        write_sample(writer, "", series->labels, value + (double)series_total(series));
    }
}

void metrics_write(struct evbuffer *out)
{
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        const struct definition *definition = &definitions[i];
        evbuffer_add_printf(out, "# HELP firn_%s %s\n# TYPE firn_%s %s\n", definition->name,
                            definition->help, definition->name, type_names[definition->type]);
        pthread_mutex_lock(&mutex);
        twalk_r(trees[i], write_series, &(struct writer){out, definition});
        pthread_mutex_unlock(&mutex);
    }
    process_write_metrics(out);
}
