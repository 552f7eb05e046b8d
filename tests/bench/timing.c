#include "timing.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

enum {
    SPLIT_BITS = 5,
    SPLIT = 1 << SPLIT_BITS,
};

int64_t timing_now_ns()
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

void timing_add(struct latencies *latencies, int64_t duration_ns)
{
    uint64_t value = duration_ns < SPLIT ? SPLIT : (uint64_t)duration_ns;
    unsigned shift = 63 - SPLIT_BITS - (unsigned)__builtin_clzll(value);
    latencies->buckets[shift * SPLIT + (value >> shift) - SPLIT]++;
    latencies->count++;
}

static double percentile_seconds(const struct latencies *latencies, double share)
{
    unsigned i = 0;
    for (uint64_t seen = latencies->buckets[0]; (double)seen < share * (double)latencies->count;) {
        seen += latencies->buckets[++i];
    }
    return (double)((uint64_t)(SPLIT + i % SPLIT + 1) << (i / SPLIT)) / 1e9;
}

void timing_report(uint64_t operations, int64_t duration_ns, const struct latencies *latencies)
{
    printf("{\"operations\": %" PRIu64 ", \"seconds\": %.6f", operations,
           (double)duration_ns / 1e9);
    if (latencies) {
        printf(", \"p99\": %g, \"p9999\": %g", percentile_seconds(latencies, 0.99),
               percentile_seconds(latencies, 0.9999));
    }
    puts("}");
}
