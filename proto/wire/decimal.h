/* Numbers to decimal digits, for everything that prints IDs in bulk. Nothing here writes a NUL.
 *
 *     char *end = decimal_write(out, id, decimal_width(id)); */
#pragma once

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    DECIMAL_MAX_WIDTH = 20
};

/* How many digits `value` has. Zero has one. */
static inline size_t decimal_width(uint64_t value)
{
    static const uint64_t powers[DECIMAL_MAX_WIDTH] = {
        0,
        10U,
        100U,
        1000U,
        10000U,
        100000U,
        1000000U,
        10000000U,
        100000000U,
        1000000000U,
        10000000000U,
        100000000000U,
        1000000000000U,
        10000000000000U,
        100000000000000U,
        1000000000000000U,
        10000000000000000U,
        100000000000000000U,
        1000000000000000000U,
        10000000000000000000U,
    };
    /* 1233 / 4096 is log10(2), so this is the width or one less. */
    size_t guess = (size_t)(64 - __builtin_clzll(value | 1)) * 1233 >> 12;
    return guess + (value >= powers[guess]);
}

/* The eight digits of a value below 10^8, the first in the lowest byte. Each step splits every
 * lane of the word in two at once; multiplying and shifting divides exactly in these ranges. */
static inline uint64_t decimal_eight(uint32_t value)
{
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007FU;
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000FU;
    return tens | (twos - tens * 10) << 8 | 0x3030303030303030U;
}

/* Writes exactly `width` digits, with zeros in front, and returns their end. `width` is at least
 * decimal_width(value). */
static inline char *decimal_write(char *out, uint64_t value, size_t width)
{
    size_t left = width;
    for (; left >= 8; left -= 8, value /= 100000000) {
        uint64_t digits = htole64(decimal_eight((uint32_t)(value % 100000000)));
        memcpy(out + left - 8, &digits, 8);
    }
    for (uint32_t rest = (uint32_t)value; left > 0; rest /= 10) {
        out[--left] = (char)('0' + rest % 10);
    }
    return out + width;
}

/* Writes `value` in as few bytes as it needs, at most DECIMAL_MAX_WIDTH, and returns their end. */
static inline char *decimal_write_signed(char *out, int64_t value)
{
    uint64_t magnitude = (uint64_t)value;
    if (value < 0) {
        *out++ = '-';
        magnitude = 0 - magnitude;
    }
    return decimal_write(out, magnitude, decimal_width(magnitude));
}
