/* Shorthands for the tests of templates. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "ids/render.h"
#include "ids/template.h"
#include "unit.h"
#include "wire/limits.h"

static const struct layout usual_layout = {
    .epoch_ms = 1288834974657,
    .time_bits = 41,
    .datacenter_bits = 5,
    .worker_bits = 5,
    .sequence_bits = 12,
    .datacenter = SETTING_UNSET,
};
static const struct template_rules usual_rules = {.layout = &usual_layout};

static inline struct template *compiled(const char *pattern, struct template_rules rules)
{
    struct error error;
    struct template *template = template_compile(pattern, &rules, &error);
    if (!template) {
        fail_msg("%s", error.message);
    }
    return template;
}

struct id_text {
    char text[LIMIT_TEXT_ID_BYTES + 1];
};

/* Renders a whole span into exactly as much memory as promised. Free the result. */
static inline struct id_text *rendered(const struct template *template, struct id_span span,
                                       const char *user, render_random *random)
{
    struct id_text *ids = memory_zeroed(span.count * sizeof *ids);
    user = template_needs(template)->user ? user : "";
    for (struct id_text *next = ids; span.count > 0;) {
        struct id_shape shape = render_measure(template, &span);
        shape = unit_between(0, 1) ? render_share(template, shape) : shape;
        assert_in_range(shape.count, 1, span.count);
        assert_in_range(shape.width, shape.user_offset,
                        template_needs(template)->max_bytes - shape.prefix_width);
        char *table = memory_zeroed(render_size(shape));
        render_write(template, &span, shape, random, table);
        for (size_t i = 0; i < shape.count; i++, next++) {
            const char *row = table + shape.prefix_width + i * shape.width;
            snprintf(next->text, sizeof next->text, "%.*s%.*s%s%.*s", (int)shape.prefix_width,
                     table, (int)shape.user_offset, row, user,
                     (int)(shape.width - shape.user_offset), row + shape.user_offset);
        }
        free(table);
        span.count -= shape.count;
        span.snowflake += span.count ? shape.count : 0;
        span.number += span.count ? shape.count * span.step : 0;
    }
    return ids;
}
