/* The simulation's only source of chance, so that a seed decides the whole run. */
#pragma once

#include <stdint.h>

#include "base/memory.h"

struct dice {
    uint64_t state;
};

/* SplitMix64. */
static inline uint64_t dice_roll(struct dice *dice)
{
    uint64_t bits = dice->state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

/* Both ends are included. */
static inline int dice_between(struct dice *dice, int lowest, int highest)
{
    return lowest + (int)((dice_roll(dice) >> 32) * (uint64_t)(highest - lowest + 1) >> 32);
}

static inline bool dice_percent(struct dice *dice, int percent)
{
    return dice_between(dice, 0, 99) < percent;
}

#define DICE_PICK(dice, array) ((array)[dice_between(dice, 0, (int)COUNT_OF(array) - 1)])
