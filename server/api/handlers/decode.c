#include "api/handlers/decode.h"

#include <sys/param.h>

#include <firn/v1/ids.pb-c.h>

#include "api/api.h"
#include "api/handlers/counters.h"
#include "counters/counters.h"
#include "ids/decode.h"
#include "issue/kinds.h"
#include "lease/directory.h"
#include "wire/limits.h"

static const struct layout *layout_of(const struct call *call)
{
    return api_features(call->api)->kinds->rules.layout;
}

static struct text id_of(const struct call *call)
{
    const Firn__V1__DecodeRequest *request = call->request;
    return text_trim(text_of(request->id));
}

static char *spell_date(struct date date, struct arena *arena)
{
    if (date.year == 0) {
        return "";
    }
    char *text = arena_format(arena, "%04d-%02d-%02d", date.year, date.month, date.day);
    text[date.month == 0 ? 4 : date.day == 0 ? 7 : 10] = '\0';
    return text;
}

struct trace {
    struct directory_query query;
    Firn__V1__DecodeResponse *response;
};

/* The ID has been read, so a Redis that cannot say who issued it is no reason to fail. */
static void on_traced(struct directory_query *query, const struct error *error)
{
    Firn__V1__DecodeResponse *response = ((struct trace *)query)->response;
    if (!error && query->holder_count > 0) {
        response->instance = (char *)query->holders->instance;
    }
    call_reply(query->context, &response->base);
}

static void answer(struct call *call, const char *kind, const struct decoded *decoded)
{
    const Firn__V1__DecodeRequest *request = call->request;
    Firn__V1__DecodeResponse *response = call_message(call, call->rpc->response);
    response->kind = (char *)kind;
    response->number = decoded->number;
    response->user = arena_string(&call->arena, decoded->user);
    if (!decoded->has_snowflake) {
        response->time = spell_date(decoded->date, &call->arena);
        response->datacenter = (uint32_t)MAX(decoded->datacenter, 0);
        call_reply(call, &response->base);
        return;
    }
    const struct layout *layout = layout_of(call);
    struct snowflake parts = layout_unpack(layout, decoded->snowflake);
    response->has_snowflake = true;
    response->snowflake = decoded->snowflake;
    response->unix_ms = parts.unix_ms;
    response->time = arena_alloc(&call->arena, CALENDAR_TEXT_BYTES);
    calendar_format(parts.unix_ms, response->time);
    response->datacenter = (uint32_t)layout_datacenter(layout, parts.slot);
    response->worker = (uint32_t)layout_worker(layout, parts.slot);
    response->sequence = (uint32_t)parts.sequence;
    if (!request->find_instance) {
        call_reply(call, &response->base);
        return;
    }
    struct trace *trace = arena_alloc(&call->arena, sizeof *trace);
    *trace = (struct trace){
        .query = {.arena = &call->arena,
                  .deadline_ms = call->deadline_ms,
                  .done = on_traced,
                  .context = call},
        .response = response,
    };
    directory_trace(api_features(call->api)->directory, parts, &trace->query);
}

static void decode_as(struct call *call, const char *kind, const struct template *template)
{
    struct decoded decoded;
    if (decode_id(template, id_of(call), &decoded)) {
        answer(call, kind, &decoded);
    } else {
        call_refuse(call, STATUS_INVALID_ARGUMENT, "that is not an ID of the kind \"%s\", %s", kind,
                    template_pattern(template));
    }
}

static void decode_by_shape(struct call *call, const struct kinds *kinds)
{
    struct text id = id_of(call);
    struct decoded decoded;
    for (size_t i = 0; i < kinds->count; i++) {
        if (decode_id(kinds->items[i].template, id, &decoded)) {
            answer(call, kinds->items[i].name, &decoded);
            return;
        }
    }
    call_refuse(call, STATUS_INVALID_ARGUMENT,
                "\"%.*s\" is not an ID of any kind that this daemon issues; if it is a counter's, "
                "name the kind",
                (int)MIN(id.size, LIMIT_TEXT_ID_BYTES), id.data);
}

static void on_counter(struct store_query *query, const struct error *error)
{
    struct call *call = query->context;
    if (!error) {
        decode_as(call, query->name, ((struct counter_query *)query)->found->template);
        return;
    }
    call->error = *error;
    kinds_explain_lookup(api_features(call->api)->kinds, query->name, &call->error);
    call_fail(call, &call->error);
}

void handle_ids_decode(struct call *call)
{
    const Firn__V1__DecodeRequest *request = call->request;
    const struct features *features = api_features(call->api);
    if (text_trim(text_of(request->kind)).size == 0) {
        decode_by_shape(call, features->kinds);
        return;
    }
    const char *name = kinds_read_name(text_of(request->kind), &call->arena, &call->error);
    if (!name) {
        call_fail(call, &call->error);
        return;
    }
    const struct kind *kind = kinds_find(features->kinds, name);
    if (kind) {
        decode_as(call, name, kind->template);
        return;
    }
    struct counter_query *query = counter_query_for(call, name, on_counter);
    if (query) {
        counters_find(features->counters, query);
    }
}

void handle_ids_get_span(struct call *call)
{
    const Firn__V1__GetSpanRequest *request = call->request;
    Firn__V1__GetSpanResponse *response = call_message(call, call->rpc->response);
    if (layout_span(layout_of(call), request->from_unix_ms, request->to_unix_ms, &response->lowest,
                    &response->highest, &call->error)) {
        call_reply(call, &response->base);
    } else {
        call_fail(call, &call->error);
    }
}
