/* What every unit test program needs: cmocka, a main, and seeded randomness.
 * A program runs the case that its argument names, or else all of them. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "wire/text.h"

/* Opens a test case, and adds it to the program: `static void TEST(widens_past_its_width) {`. */
#define TEST(name)                                                                                 \
    name(void **state);                                                                            \
    [[gnu::constructor]]                                                                           \
    static void add_##name()                                                                       \
    {                                                                                              \
        unit_add((struct CMUnitTest)cmocka_unit_test(name));                                       \
    }                                                                                              \
    static void name(void **)

/* Gives every case of the program a set-up and a tear-down. */
#define UNIT_AROUND_EACH(set_up, tear_down)                                                        \
    [[gnu::constructor]]                                                                           \
    static void add_fixture()                                                                      \
    {                                                                                              \
        unit_around_each(set_up, tear_down);                                                       \
    }

void unit_add(struct CMUnitTest test);
void unit_around_each(CMFixtureFunction set_up, CMFixtureFunction tear_down);

/* Randomness for property tests. The seed is FIRN_TEST_SEED, or 1, and is printed on first use. */
uint64_t unit_random();
int64_t unit_between(int64_t lowest, int64_t highest);
void unit_fill(void *bytes, size_t size);

/* The path of the program's one scratch file, which now holds `contents`. */
const char *unit_file(struct text contents);

/* A protobuf-c message as the daemon writes it in JSON. Valid until the next call. */
const char *unit_json(const void *message);

void assert_text(struct text text, const char *expected);

/* Fails the test, showing both texts, unless `text` holds `part`. */
void assert_contains(const char *text, const char *part);
