/* A recent rate: events count for less as they age. Pure, and not thread-safe. */
#pragma once

#include <stdint.h>

struct meter {
    int64_t window_ms; /* set this; an event's weight falls to 1/e over it */
    int64_t at_ms;
    double weight;
};

void meter_add(struct meter *meter, int64_t now_ms, int64_t count);
double meter_per_second(const struct meter *meter, int64_t now_ms);
