/* What every fuzz target needs. Each NAME_fuzz.c is one, and starts from the lines of NAME.seeds.
 */
#pragma once

#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/error.h"
#include "wire/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input's first byte, or 0, which `input` then lacks. */
static inline uint8_t fuzz_take_byte(struct text *input)
{
    if (input->size == 0) {
        return 0;
    }
    input->size--;
    return (uint8_t)*input->data++;
}

/* The input up to its first "|", or all of it. */
static inline struct text fuzz_take_part(struct text *input)
{
    const char *bar = memchr(input->data, '|', input->size);
    struct text part = {input->data, bar ? (size_t)(bar - input->data) : input->size};
    *input = (struct text){part.data + part.size, input->size - part.size};
    fuzz_take_byte(input);
    return part;
}

/* A refusal must say something, in text that any client can show. */
static inline void fuzz_check_error(const struct error *error)
{
    assert(error->status != STATUS_OK && error->status < STATUS_COUNT);
    assert(error->message[0] && text_is_utf8(text_of(error->message)));
    assert(!strchr(error->message, '\n'));
}
