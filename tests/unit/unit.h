/* What every unit test program needs: cmocka, a main, and seeded randomness. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Opens a test case: `static void TEST(widens_past_its_width) { ... }`. */
#define TEST(name) name(void **state __attribute__((unused)))

/* Defines main for the listed cases. An argument names the one case to run. */
#define UNIT_MAIN(...)                                                                             \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        const struct CMUnitTest cases[] = {__VA_ARGS__};                                           \
        cmocka_set_test_filter(argc > 1 ? argv[1] : "*");                                          \
        return cmocka_run_group_tests(cases, NULL, NULL);                                          \
    }

/* Randomness for property tests. The seed is FIRN_TEST_SEED, or 1, and is printed on first use. */
uint64_t unit_random(void);
int64_t unit_between(int64_t lowest, int64_t highest);
void unit_fill(void *bytes, size_t size);

/* Fails the test, showing both texts, unless `text` holds `part`. */
void assert_contains(const char *text, const char *part);
