/* The clock, a histogram of latencies, and the line of JSON in which a program gives its result. */
#pragma once

#include <stdint.h>

/* Each power of two is split into 32 buckets, so a percentile is at most 3% too high. */
struct latencies {
    uint64_t count;
    uint64_t buckets[64 * 32];
};

int64_t timing_now_ns();
void timing_add(struct latencies *latencies, int64_t duration_ns);

/* `latencies` may be nullptr. */
void timing_report(uint64_t operations, int64_t duration_ns, const struct latencies *latencies);
