#include "base/meter.h"

#include <math.h>

static double weight_at(const struct meter *meter, int64_t now_ms)
{
    if (now_ms <= meter->at_ms) {
        return meter->weight;
    }
    return meter->weight * exp((double)(meter->at_ms - now_ms) / (double)meter->window_ms);
}

void meter_add(struct meter *meter, int64_t now_ms, int64_t count)
{
    meter->weight = weight_at(meter, now_ms) + (double)count;
    meter->at_ms = now_ms;
}

double meter_per_second(const struct meter *meter, int64_t now_ms)
{
    return weight_at(meter, now_ms) * 1000 / (double)meter->window_ms;
}
