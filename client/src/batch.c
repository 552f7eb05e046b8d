#include "batch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "exchange.h"
#include "failure.h"
#include "firn/v1/ids.pb-c.h"
#include "thread.h"
#include "wire/text.h"

enum {
    /* Enough to hide the cost of a round trip; larger replies are no faster. */
    MOST_TEXTS = 65536,
    SHARP_MARGIN_MS = 60000 /* far more than the thread that retires IDs can be late */
};

/* The counting functions return 0 for runs that make no sense. */

static uint64_t count_numbers(const Firn__V1__NextSnowflakeRunsResponse *response)
{
    uint64_t count = 0;
    for (size_t i = 0; i < response->n_firsts; i++) {
        if (response->n_counts != response->n_firsts || response->counts[i] == 0 ||
            response->firsts[i] < 0 || response->firsts[i] - 1 > INT64_MAX - response->counts[i]) {
            return 0;
        }
        count += response->counts[i];
    }
    return count;
}

static uint64_t count_texts(const Firn__V1__NextTextRunsResponse *response)
{
    uint64_t count = 0;
    for (size_t i = 0; i < response->n_runs; i++) {
        const Firn__V1__TextRun *run = response->runs[i];
        if (run->width == 0 || run->prefix.len + (uint64_t)run->width > LIMIT_TEXT_ID_BYTES ||
            run->user_offset > run->width || run->ids.len == 0 || run->ids.len % run->width != 0) {
            return 0;
        }
        count += run->ids.len / run->width;
    }
    return count;
}

static firn_status fetch_numbers(struct router *router, const struct order *order,
                                 struct exchange *exchange, struct batch *batch, uint32_t *lag_ms)
{
    Firn__V1__NextSnowflakeRunsRequest request = FIRN__V1__NEXT_SNOWFLAKE_RUNS_REQUEST__INIT;
    request.count = (uint32_t)MIN(order->count, LIMIT_RUN_IDS);
    request.partial = true;
    exchange->method = "Ids.NextSnowflakeRuns";
    exchange->request = &request.base;
    exchange->response_type = &firn__v1__next_snowflake_runs_response__descriptor;
    firn_status status = exchange_run(router, exchange);
    exchange->request = nullptr;
    if (!status) {
        const Firn__V1__NextSnowflakeRunsResponse *response = exchange->response;
        batch->count = count_numbers(response);
        batch->expires_ms = INT64_MAX;
        *lag_ms = response->lag_ms;
    }
    return status;
}

static firn_status fetch_texts(struct router *router, const struct order *order,
                               struct exchange *exchange, struct batch *batch, uint32_t *lag_ms)
{
    Firn__V1__NextTextRunsRequest request = FIRN__V1__NEXT_TEXT_RUNS_REQUEST__INIT;
    request.kind = (char *)order->kind;
    request.count = (uint32_t)MIN(order->count, MOST_TEXTS);
    request.partial = true;
    request.with_prefixes = true;
    request.without_user = order->without_user;
    exchange->method = "Ids.NextTextRuns";
    exchange->request = &request.base;
    exchange->response_type = &firn__v1__next_text_runs_response__descriptor;
    firn_status status = exchange_run(router, exchange);
    exchange->request = nullptr;
    if (!status) {
        const Firn__V1__NextTextRunsResponse *response = exchange->response;
        batch->count = count_texts(response);
        batch->expires_ms = exchange->sent_ms + response->lifetime_ms;
        batch->expires_sharply =
            response->lifetime_ms < router_settings(router)->max_age_ms + SHARP_MARGIN_MS;
        batch->uncached = response->uncached;
        *lag_ms = response->lag_ms;
    }
    return status;
}

firn_status batch_fetch(struct router *router, const struct order *order, struct batch **fetched)
{
    struct batch *batch = calloc(1, sizeof *batch);
    if (!batch) {
        return FAIL_NO_MEMORY();
    }
    batch->is_text = strcmp(order->kind, BATCH_NUMBERS) != 0;
    struct exchange exchange = {.deadline_ms = order->deadline_ms, .impatient = order->impatient};
    uint32_t lag_ms = 0;
    firn_status status =
        (batch->is_text ? fetch_texts : fetch_numbers)(router, order, &exchange, batch, &lag_ms);
    batch->response = exchange.response;
    if (!status && batch->count == 0) {
        status = FAIL(FIRN_INTERNAL, "the daemon's reply holds no IDs, or malformed ones");
    }
    if (status) {
        batch_free(batch);
        return status;
    }
    int64_t too_old_ms = thread_now_ms() + router_settings(router)->max_age_ms;
    batch->expires_ms = MIN(batch->expires_ms, too_old_ms);
    if (lag_ms > EXCHANGE_TOLERABLE_LAG_MS) {
        exchange_escape_lag(router, &exchange);
    }
    *fetched = batch;
    return FIRN_OK;
}

struct run batch_take(struct batch *batch, uint64_t most, char *texts, size_t size)
{
    struct run run = {.expires_ms = batch->expires_ms, .expires_sharply = batch->expires_sharply};
    uint32_t left;
    if (batch->is_text) {
        const Firn__V1__NextTextRunsResponse *response = batch->response;
        const Firn__V1__TextRun *source = response->runs[batch->run];
        run.prefix_width = (uint32_t)source->prefix.len;
        run.width = source->width;
        run.user_offset = source->user_offset;
        run.has_user = response->has_user;
        left = (uint32_t)(source->ids.len / run.width) - batch->taken;
        run.count = (uint32_t)MIN(MIN(most, left), (size - run.prefix_width) / run.width);
        text_copy(texts, (const char *)source->prefix.data, run.prefix_width);
        memcpy(texts + run.prefix_width, source->ids.data + (size_t)batch->taken * run.width,
               (size_t)run.count * run.width);
    } else {
        const Firn__V1__NextSnowflakeRunsResponse *response = batch->response;
        left = response->counts[batch->run] - batch->taken;
        run.count = (uint32_t)MIN(most, left);
        run.first = response->firsts[batch->run] + batch->taken;
    }
    batch->count -= run.count;
    batch->run += run.count == left;
    batch->taken = run.count == left ? 0 : batch->taken + run.count;
    return run;
}

void batch_free(struct batch *batch)
{
    if (batch) {
        envelope_free_response(batch->response);
        free(batch);
    }
}
