/* A template, then NUMBER|USER. Whatever is accepted must read back the IDs that it writes. */
#include <stdlib.h>

#include "base/random.h"
#include "fuzz_template.h"
#include "ids/decode.h"
#include "ids/render.h"
#include "wire/limits.h"

static void check_spelling(const struct template *template, const struct template_rules *rules)
{
    struct error error;
    struct template *again = template_compile(template_pattern(template), rules, &error);
    assert(again && strcmp(template_pattern(again), template_pattern(template)) == 0);
    template_free(again);
}

static void check_round_trip(const struct template *template, const struct id_span *span,
                             struct text user, struct arena *arena)
{
    const struct template_needs *needs = template_needs(template);
    user.size = needs->user ? user.size : 0;
    struct id_shape shape = render_measure(template, span);
    assert(shape.width <= needs->max_bytes && shape.width + user.size <= LIMIT_TEXT_ID_BYTES);
    char *row = arena_alloc(arena, shape.width),
         *id = arena_alloc(arena, shape.width + user.size + 1);
    render_write(template, span, shape, random_fill, row);
    text_splice((struct text){row, shape.width}, shape.user_offset, user, id);

    struct decoded decoded;
    assert(decode_id(template, (struct text){id, shape.width + user.size}, &decoded));
    assert(decoded.user.size == user.size);
    assert(!needs->number || decoded.number == span->number);
    assert(!decoded.has_snowflake || decoded.snowflake == span->snowflake);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text input = {(const char *)data, size};
    struct arena arena = {};
    struct template_rules rules;
    struct template *template = fuzz_take_template(&input, &rules, &arena);
    if (template) {
        check_spelling(template, &rules);
        const char *digits = arena_string(&arena, fuzz_take_part(&input));
        int64_t number = (int64_t)(strtoull(digits, nullptr, 10) & INT64_MAX);
        const struct layout *layout = rules.layout;
        struct snowflake parts = {
            .unix_ms = layout->epoch_ms + (number >> 4) % (INT64_C(1) << layout->time_bits),
            .slot = (int)(number % (1 << layout->worker_bits)),
            .sequence = (int)(number % layout_sequences(layout)),
        };
        struct id_span span = {1, layout_pack(layout, parts), number, 1, number, {2028, 2, 29}};
        struct text user = text_trim(input);
        check_round_trip(template, &span, text_user_fault(user) ? text_of("0") : user, &arena);
    }
    template_free(template);
    arena_release(&arena);
    return 0;
}
