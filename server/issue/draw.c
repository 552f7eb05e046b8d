#include "issue/draw.h"

#include <inttypes.h>
#include <string.h>

#include "base/random.h"
#include "wire/limits.h"

enum {
    FRAMING_BYTES = 3,    /* the most that protobuf or JSON puts around one ID */
    FEWEST_TO_SHARE = 64, /* shorter runs gain more from being joined than from a prefix */
};

static size_t user_bytes(const struct draw *draw)
{
    return draw->form == DRAW_TEXT && template_needs(draw->template)->user ? draw->user.size : 0;
}

static bool check_size(const struct draw *draw, uint64_t count, uint64_t bytes, struct error *error)
{
    uint64_t total = bytes + count * (user_bytes(draw) + FRAMING_BYTES);
    return total <= LIMIT_ID_BYTES ||
           error_set(error, STATUS_INVALID_ARGUMENT,
                     "count: %" PRIu64 " of these IDs take %" PRIu64 " bytes, and the limit for a "
                     "call is %d; ask for at most %" PRIu64,
                     count, total, LIMIT_ID_BYTES, LIMIT_ID_BYTES * count / total);
}

bool draw_check_size(const struct draw *draw, struct error *error)
{
    size_t max_bytes = template_needs(draw->template)->max_bytes;
    if (draw->count <= draw_most_that_fit(draw)) {
        return true;
    }
    /* Numbers may be far narrower than the widest, and draw_render checks again. */
    struct id_span narrowest = {.count = 1, .step = 1, .date = {2000, 1, 1}};
    bool numbered = template_needs(draw->template)->number;
    size_t width = numbered ? render_measure(draw->template, &narrowest).width : max_bytes;
    return check_size(draw, draw->count, (uint64_t)draw->count * width, error);
}

uint32_t draw_most_that_fit(const struct draw *draw)
{
    size_t max_bytes = template_needs(draw->template)->max_bytes;
    return (uint32_t)(LIMIT_ID_BYTES / (max_bytes + user_bytes(draw) + FRAMING_BYTES));
}

/* Walks through a draw in pieces that have one shape each. */
struct walk {
    const struct draw *draw;
    size_t index;
    uint32_t done;
    struct id_span span;
    struct id_shape shape;
};

static bool walk_on(struct walk *walk)
{
    const struct draw *draw = walk->draw;
    struct id_span *span = &walk->span;
    walk->done += walk->shape.count;
    if (walk->done == draw->taken) {
        return false;
    }
    if (span->count > walk->shape.count) {
        span->count -= walk->shape.count;
        span->snowflake += walk->shape.count;
        span->number += walk->shape.count * span->step;
    } else {
        *span = (struct id_span){.count = draw->taken, .step = draw->step, .date = draw->day.date};
        if (draw->snowflakes.run_count > 0) {
            struct id_run run = draw->snowflakes.runs[walk->index++];
            span->snowflake = run.first;
            span->count = run.count;
        } else if (draw->numbers.block_count > 0) {
            struct block block = draw->numbers.blocks[walk->index++];
            span->number = block.first;
            span->count = (uint32_t)block.count;
            span->granted_ms = block.granted_ms;
        }
    }
    walk->shape = render_measure(draw->template, span);
    if (draw->with_prefixes && walk->shape.count >= FEWEST_TO_SHARE) {
        walk->shape = render_share(draw->template, walk->shape);
    }
    return true;
}

static bool can_join(struct id_shape a, struct id_shape b)
{
    return a.width == b.width && a.user_offset == b.user_offset && a.prefix_width == 0 &&
           b.prefix_width == 0;
}

bool draw_render(const struct draw *draw, struct text_run **runs, size_t *run_count,
                 struct error *error)
{
    size_t bytes = 0, whole_bytes = 0;
    size_t shapes = 0;
    struct id_shape last = {};
    for (struct walk walk = {.draw = draw}; walk_on(&walk); last = walk.shape) {
        bytes += render_size(walk.shape);
        whole_bytes += (size_t)walk.shape.count * (walk.shape.prefix_width + walk.shape.width);
        shapes += !can_join(last, walk.shape);
    }
    if (!check_size(draw, draw->taken, whole_bytes, error)) {
        return false;
    }
    char *out = arena_alloc(draw->arena, bytes);
    *runs = arena_alloc(draw->arena, shapes * sizeof **runs);
    *run_count = 0;
    last = (struct id_shape){};
    for (struct walk walk = {.draw = draw}; walk_on(&walk); last = walk.shape) {
        if (can_join(last, walk.shape)) {
            (*runs)[*run_count - 1].shape.count += walk.shape.count;
        } else {
            (*runs)[(*run_count)++] = (struct text_run){out, walk.shape};
        }
        render_write(draw->template, &walk.span, walk.shape, random_fill, out);
        out += render_size(walk.shape);
    }
    return true;
}

char **draw_render_strings(const struct draw *draw, struct error *error)
{
    struct text_run *runs;
    size_t run_count;
    if (!draw_render(draw, &runs, &run_count, error)) {
        return nullptr;
    }
    struct text user = {draw->user.data, user_bytes(draw)};
    char **strings = arena_alloc(draw->arena, draw->taken * sizeof *strings);
    char **next = strings;
    for (const struct text_run *run = runs; run < runs + run_count; run++) {
        struct id_shape shape = run->shape;
        struct text row = {run->bytes, shape.width};
        size_t size = row.size + user.size + 1;
        char *out = arena_alloc(draw->arena, shape.count * size);
        for (uint32_t i = 0; i < shape.count; i++, out += size, row.data += row.size) {
            text_splice(row, shape.user_offset, user, out);
            *next++ = out;
        }
    }
    return strings;
}
