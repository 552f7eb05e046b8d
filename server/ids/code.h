/* {code}: four characters that tell apart two grants of one daily number.
 *
 * For a given number, codes differ if the grants were from one tick to 29 hours apart. How a code
 * is worked out is part of the stored format: daemons that disagreed could repeat an ID. */
#pragma once

#include <stdint.h>

#define CODE_ALPHABET "0123456789ABCDEFGHJKMNPQRSTVWXYZ" /* Crockford's base 32 */

enum {
    CODE_BYTES = 4,
    CODE_BITS = 5 * CODE_BYTES,
    CODE_TICK_MS = 100,
};

static inline uint32_t code_of(int64_t number, int64_t granted_ms)
{
    const uint64_t golden_ratio = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t mixed = (uint64_t)number * golden_ratio;
    mixed = (mixed ^ mixed >> 32) * golden_ratio >> (64 - CODE_BITS);
    return (uint32_t)((uint64_t)(granted_ms / CODE_TICK_MS) + mixed) % (1U << CODE_BITS);
}
