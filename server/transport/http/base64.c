#include "transport/http/base64.h"

#include <stdint.h>

static int digit_value(char c)
{
    if (c >= 'A' && c <= 'Z') {
        return c - 'A';
    }
    if (c >= 'a' && c <= 'z') {
        return c - 'a' + 26;
    }
    if (c >= '0' && c <= '9') {
        return c - '0' + 52;
    }
    return c == '+' || c == '-' ? 62 : c == '/' || c == '_' ? 63 : -1;
}

bool base64_read(struct text text, struct arena *arena, struct text *bytes)
{
    char *out = arena_alloc(arena, text.size / 4 * 3 + 2);
    size_t size = 0;
    size_t padding = 0;
    uint32_t bits = 0;
    unsigned bit_count = 0;
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        int value = digit_value(c);
        if (value >= 0 && padding == 0) {
            bits = bits << 6 | (uint32_t)value;
            bit_count += 6;
        } else if (c == '=') {
            padding++;
        } else if (c != '\r' && c != '\n') {
            return false;
        }
        if (bit_count >= 8) {
            bit_count -= 8;
            out[size++] = (char)(bits >> bit_count);
        }
    }
    *bytes = (struct text){out, size};
    /* Stray bits at the end mean that this is some other text, which would not come back whole. */
    return bit_count < 6 && (bits & ((1U << bit_count) - 1)) == 0 &&
           (padding == 0 || padding == bit_count / 2);
}
