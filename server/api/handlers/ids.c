#include "api/handlers/ids.h"

#include <inttypes.h>
#include <sys/param.h>

#include <firn/v1/ids.pb-c.h>

#include "api/api.h"
#include "issue/issuer.h"
#include "wire/limits.h"

/* Turns a finished draw into the call's response, or returns false with the call's error set. */
typedef bool responder(struct call *call, const struct draw *draw, void *response);

struct order {
    struct draw draw;
    responder *respond;
};

static void on_drawn(struct draw *draw, const struct error *error)
{
    struct call *call = draw->context;
    void *response = call_message(call, call->rpc->response);
    if (!error && ((struct order *)draw)->respond(call, draw, response)) {
        call_reply(call, response);
    } else {
        call_fail(call, error ? error : &call->error);
    }
}

static struct draw *new_draw(struct call *call, enum draw_form form, responder *respond)
{
    struct order *order = arena_alloc(&call->arena, sizeof *order);
    *order = (struct order){
        .draw = {.form = form,
                 .deadline_ms = call->deadline_ms,
                 .arena = &call->arena,
                 .done = on_drawn,
                 .context = call},
        .respond = respond,
    };
    return &order->draw;
}

static void start(struct draw *draw, const char *kind, uint32_t count, uint32_t limit)
{
    struct call *call = draw->context;
    struct text name = text_trim(text_of(kind));
    draw->count = MAX(count, 1);
    draw->kind = name.size ? kinds_read_name(name, &call->arena, &call->error) : "snowflake";
    if (!draw->kind) {
        call_fail(call, &call->error);
    } else if (count > limit) {
        call_refuse(call, STATUS_INVALID_ARGUMENT,
                    "count is %" PRIu32 ", and the limit for a call is %" PRIu32, count, limit);
    } else {
        issuer_draw(api_features(call->api)->issuer, draw);
    }
}

static uint32_t lag_ms(const struct draw *draw)
{
    return (uint32_t)MIN(draw->lag_ms, UINT32_MAX);
}

static bool respond_snowflakes(struct call *call, const struct draw *draw, void *message)
{
    Firn__V1__NextSnowflakesResponse *response = message;
    int64_t *ids = arena_alloc(&call->arena, draw->taken * sizeof *ids);
    response->ids = ids;
    response->n_ids = draw->taken;
    for (size_t i = 0; i < draw->snowflakes.run_count; i++) {
        struct id_run run = draw->snowflakes.runs[i];
        for (uint32_t j = 0; j < run.count; j++) {
            *ids++ = run.first + j;
        }
    }
    response->lag_ms = lag_ms(draw);
    response->reserve = draw->reserve;
    return true;
}

void handle_ids_next_snowflakes(struct call *call)
{
    const Firn__V1__NextSnowflakesRequest *request = call->request;
    start(new_draw(call, DRAW_NUMBERS, respond_snowflakes), "", request->count, LIMIT_IDS);
}

static bool respond_snowflake_runs(struct call *call, const struct draw *draw, void *message)
{
    Firn__V1__NextSnowflakeRunsResponse *response = message;
    size_t count = draw->snowflakes.run_count;
    response->n_firsts = response->n_counts = count;
    response->firsts = arena_alloc(&call->arena, count * sizeof *response->firsts);
    response->counts = arena_alloc(&call->arena, count * sizeof *response->counts);
    for (size_t i = 0; i < count; i++) {
        response->firsts[i] = draw->snowflakes.runs[i].first;
        response->counts[i] = draw->snowflakes.runs[i].count;
    }
    response->lag_ms = lag_ms(draw);
    response->reserve = draw->reserve;
    return true;
}

void handle_ids_next_snowflake_runs(struct call *call)
{
    const Firn__V1__NextSnowflakeRunsRequest *request = call->request;
    struct draw *draw = new_draw(call, DRAW_NUMBERS, respond_snowflake_runs);
    draw->partial = request->partial;
    start(draw, "", request->count, LIMIT_RUN_IDS);
}

static bool respond_ids(struct call *call, const struct draw *draw, void *message)
{
    Firn__V1__NextIdsResponse *response = message;
    response->ids = draw_render_strings(draw, &call->error);
    response->n_ids = draw->taken;
    response->lag_ms = lag_ms(draw);
    response->reserve = draw->reserve;
    return response->ids != nullptr;
}

void handle_ids_next_ids(struct call *call)
{
    const Firn__V1__NextIdsRequest *request = call->request;
    struct draw *draw = new_draw(call, DRAW_TEXT, respond_ids);
    draw->user = text_trim(text_of(request->user));
    start(draw, request->kind, request->count, LIMIT_IDS);
}

static bool respond_text_runs(struct call *call, const struct draw *draw, void *message)
{
    Firn__V1__NextTextRunsResponse *response = message;
    struct text_run *runs;
    if (!draw_render(draw, &runs, &response->n_runs, &call->error)) {
        return false;
    }
    response->runs = arena_alloc(&call->arena, response->n_runs * sizeof *response->runs);
    for (size_t i = 0; i < response->n_runs; i++) {
        struct id_shape shape = runs[i].shape;
        Firn__V1__TextRun *run = call_message(call, &firn__v1__text_run__descriptor);
        uint8_t *bytes = (uint8_t *)runs[i].bytes;
        run->prefix = (ProtobufCBinaryData){shape.prefix_width, bytes};
        run->ids =
            (ProtobufCBinaryData){(size_t)shape.count * shape.width, bytes + shape.prefix_width};
        run->width = shape.width;
        run->user_offset = shape.user_offset;
        response->runs[i] = run;
    }
    response->has_user = template_needs(draw->template)->user;
    response->lifetime_ms = (uint32_t)draw->lifetime_ms;
    response->uncached = draw->uncached;
    response->lag_ms = lag_ms(draw);
    response->reserve = draw->reserve;
    return true;
}

void handle_ids_next_text_runs(struct call *call)
{
    const Firn__V1__NextTextRunsRequest *request = call->request;
    /* A caller with no user value is one that asks for whole IDs and gives an empty one. */
    enum draw_form form = request->without_user ? DRAW_TEXT : DRAW_BARE_TEXT;
    struct draw *draw = new_draw(call, form, respond_text_runs);
    draw->user = text_of("");
    draw->with_prefixes = request->with_prefixes;
    draw->partial = request->partial;
    start(draw, request->kind, request->count, LIMIT_IDS);
}
