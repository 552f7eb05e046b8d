/* Compiles the template that opens an input: one byte that picks the rules, then PATTERN|. */
#pragma once

#include "base/arena.h"
#include "fuzz.h"
#include "ids/template.h"

/* nullptr if it is refused. */
static inline struct template *fuzz_take_template(struct text *input, struct template_rules *rules,
                                                  struct arena *arena)
{
    static const struct layout layouts[] = {
        {1288834974657, 0, 41, 5, 5, 12, .datacenter = SETTING_UNSET},
        {1735689600000, 0, 40, 2, 4, 7, .datacenter = 0},
        {0, 0, 47, 0, 0, 0, .datacenter = SETTING_UNSET},
        {0, 0, 25, 8, 8, 22, .datacenter = SETTING_UNSET},
    };
    uint8_t choice = fuzz_take_byte(input);
    *rules = (struct template_rules){
        .layout = &layouts[choice & 3],
        .named_counter = choice & 4,
        .restart = choice >> 3 & 3,
        .time_offset_ms = choice & 128 ? -12600000 : 0,
    };
    struct error error;
    struct template *template =
        template_compile(arena_string(arena, fuzz_take_part(input)), rules, &error);
    if (!template) {
        fuzz_check_error(&error);
    }
    return template;
}
