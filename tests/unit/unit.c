#include "unit.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

uint64_t unit_random(void)
{
    static bool seeded;
    if (!seeded) {
        const char *seed = getenv("FIRN_TEST_SEED");
        seed = seed ? seed : "1";
        print_message("FIRN_TEST_SEED=%s\n", seed);
        srand48(strtol(seed, NULL, 10));
        seeded = true;
    }
    uint64_t high = (uint32_t)mrand48();
    return high << 32 | (uint32_t)mrand48();
}

int64_t unit_between(int64_t lowest, int64_t highest)
{
    return lowest + (int64_t)(unit_random() % ((uint64_t)(highest - lowest) + 1));
}

void unit_fill(void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        ((uint8_t *)bytes)[i] = (uint8_t)unit_random();
    }
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part)) {
        fail_msg("expected \"%s\" in \"%s\"", part, text);
    }
}
