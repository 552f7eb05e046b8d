#include "unit.h"

#include <inttypes.h>
#include <stdio.h>

#include "wire/decimal.h"

static void assert_written_like_printf(uint64_t value, size_t extra_width)
{
    char expected[64];
    size_t width = (size_t)snprintf(expected, sizeof expected, "%" PRIu64, value);
    assert_int_equal(decimal_width(value), width);
    width += extra_width;
    snprintf(expected, sizeof expected, "[%0*" PRIu64 "]", (int)width, value);

    char written[64] = "[";
    written[width + 1] = ']';
    assert_ptr_equal(decimal_write(written + 1, value, width), written + 1 + width);
    assert_string_equal(written, expected);
}

static void TEST(is_right_around_every_power_of_two_and_ten)
{
    uint64_t ten = 1;
    for (int bit = 0; bit < 64; bit++, ten *= bit < 20 ? 10 : 1) {
        for (uint64_t offset = 0; offset < 3; offset++) {
            assert_written_like_printf((UINT64_C(1) << bit) + offset - 1, 0);
            assert_written_like_printf(ten + offset - 1, 0);
        }
    }
    assert_written_like_printf(UINT64_MAX, 0);
}

static void TEST(is_right_for_every_group_of_four_digits_in_both_lanes)
{
    for (uint64_t group = 0; group < 10000; group++) {
        assert_written_like_printf(100000000 + group * 10000 + (9999 - group), 0);
    }
}

static void TEST(pads_random_numbers_with_zeros)
{
    for (int i = 0; i < 50000; i++) {
        uint64_t value = unit_random() >> unit_between(0, 63);
        assert_written_like_printf(value, (size_t)unit_between(0, 20));
    }
}

static void TEST(writes_the_most_negative_number)
{
    char written[DECIMAL_MAX_WIDTH + 1] = "";
    decimal_write_signed(written, INT64_MIN);
    assert_string_equal(written, "-9223372036854775808");
}
