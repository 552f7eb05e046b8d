#include "unit.h"

#include <math.h>
#include <pthread.h>

#include <event2/buffer.h>

#include "observe/metrics.h"

static char text[1 << 16];

static const char *exported()
{
    struct evbuffer *out = evbuffer_new();
    metrics_write(out);
    text[evbuffer_remove(out, text, sizeof text - 1)] = '\0';
    evbuffer_free(out);
    return text;
}

static void TEST(series_are_exported_with_their_labels)
{
    series_add(metrics_series(METRIC_IDS, "a\"b\\\n"), 123456789012345);
    series_set(metrics_series(METRIC_LAG), 0.25);
    series_set(metrics_series(METRIC_RESERVE_SECONDS, "time"), INFINITY);
    assert_contains(exported(), "\nfirn_ids_total{kind=\"a\\\"b\\\\\\n\"} 123456789012345\n");
    assert_contains(text, "# TYPE firn_lag_seconds gauge\nfirn_lag_seconds 0.25\n");
    assert_contains(text, "\nfirn_reserve_seconds{kind=\"time\"} +Inf\n");
    assert_contains(text, "\nprocess_open_fds ");
}

static void TEST(a_histogram_counts_up_to_each_bound)
{
    struct series *series = metrics_series(METRIC_REQUEST_DURATION, "m");
    series_observe_us(series, 1000);
    series_observe_us(series, 1001);
    series_observe_us(series, 60000000);
    assert_contains(exported(), "_bucket{method=\"m\",le=\"0.00025\"} 0\n");
    assert_contains(text, "_bucket{method=\"m\",le=\"0.001\"} 1\n");
    assert_contains(text, "_bucket{method=\"m\",le=\"5\"} 2\n");
    assert_contains(text, "_bucket{method=\"m\",le=\"+Inf\"} 3\n");
    assert_contains(text, "_sum{method=\"m\"} 60.002001\n");
    assert_contains(text, "_count{method=\"m\"} 3\n");
}

static void *count_ids(void *unused)
{
    for (int i = 0; i < 50000; i++) {
        series_add(metrics_series(METRIC_IDS, "shared"), 1);
    }
    return unused;
}

static void TEST(threads_share_one_series)
{
    pthread_t other;
    pthread_create(&other, nullptr, count_ids, nullptr);
    count_ids(nullptr);
    pthread_join(other, nullptr);
    assert_int_equal(series_total(metrics_series(METRIC_IDS, "shared")), 100000);
}
