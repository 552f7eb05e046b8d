#include "unit.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "wire/json_write.h"

enum {
    MOST_CASES = 100
};

static struct CMUnitTest cases[MOST_CASES];
static size_t case_count;
static CMFixtureFunction before_each, after_each;

void unit_add(struct CMUnitTest test)
{
    assert(case_count < MOST_CASES);
    cases[case_count++] = test;
}

void unit_around_each(CMFixtureFunction set_up, CMFixtureFunction tear_down)
{
    before_each = set_up;
    after_each = tear_down;
}

int main(int argc, char **argv)
{
    int ran = 0, failed = 0;
    for (size_t i = 0; i < case_count; i++) {
        if (argc < 2 || strcmp(argv[1], cases[i].name) == 0) {
            const struct CMUnitTest one[] = {
                {cases[i].name, cases[i].test_func, before_each, after_each, nullptr}};
            failed += cmocka_run_group_tests(one, nullptr, nullptr);
            ran++;
        }
    }
    if (ran == 0) {
        print_error("%s has no such case\n", argv[0]);
    }
    return ran > 0 && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

uint64_t unit_random()
{
    static bool seeded;
    if (!seeded) {
        const char *seed = getenv("FIRN_TEST_SEED");
        seed = seed ? seed : "1";
        print_message("FIRN_TEST_SEED=%s\n", seed);
        srand48(strtol(seed, nullptr, 10));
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

const char *unit_file(struct text contents)
{
    static int file = -1;
    static char path[32];
    if (file < 0) {
        file = memfd_create("scratch", MFD_CLOEXEC);
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    assert_int_equal(ftruncate(file, 0), 0);
    assert_int_equal(pwrite(file, contents.data, contents.size, 0), contents.size);
    return path;
}

static void append(void *stream, struct text piece)
{
    fwrite(piece.data, 1, piece.size, stream);
}

const char *unit_json(const void *message)
{
    static char *json;
    static size_t size;
    free(json);
    FILE *stream = open_memstream(&json, &size);
    json_write(message, append, stream);
    assert_int_equal(fclose(stream), 0);
    return json;
}

void assert_text(struct text text, const char *expected)
{
    assert_int_equal(text.size, strlen(expected));
    assert_memory_equal(text.data, expected, text.size);
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part)) {
        fail_msg("expected \"%s\" in \"%s\"", part, text);
    }
}
