#include "transport/nng/exchanges.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>

#include <nng/supplemental/util/platform.h>

#include "base/clock.h"
#include "base/memory.h"
#include "transport/backlog.h"
#include "transport/nng/envelope.h"

enum {
    FEWEST_RECEIVING = 16,
    MOST_RECEIVING = 256,
    REPLY_OVERHEAD_BYTES = 4096, /* for the context that an unsent reply holds */
    PIPE_ACCOUNTS = 1 << 14,
    QUIET_MS = 200,
    FINISH_WAIT_MS = 200,
};

struct account {
    atomic_size_t unsent_bytes;
    _Atomic int64_t heard_ms;
};

struct exchanges {
    struct api *api;
    nng_socket socket;
    atomic_int open, receiving;
    atomic_bool finished;
    /* Of unsent replies. Kept apart, so that callers without a token cannot crowd out calls. */
    atomic_size_t admitted_bytes, anonymous_bytes;
    /* By pipe ID. nng numbers pipes in order, so two live ones rarely share an account. */
    struct account accounts[PIPE_ACCOUNTS];
};

struct exchange {
    struct exchanges *pool;
    nng_ctx context;
    nng_aio *aio;
    nng_pipe pipe;
    size_t unsent_bytes;  /* 0 unless it is sending */
    atomic_size_t *total; /* the one that `unsent_bytes` is part of */
};

static void open_exchange(struct exchanges *pool);

static void close_exchange(struct exchange *exchange)
{
    struct exchanges *pool = exchange->pool;
    nng_ctx_close(exchange->context);
    nng_aio_reap(exchange->aio); /* nng_aio_free would wait for this very callback */
    free(exchange);
    pool->open--;
}

static void receive(struct exchange *exchange)
{
    if (exchange->pool->receiving >= MOST_RECEIVING) {
        close_exchange(exchange);
        return;
    }
    exchange->pool->receiving++;
    nng_aio_set_timeout(exchange->aio, NNG_DURATION_INFINITE);
    nng_ctx_recv(exchange->context, exchange->aio);
}

static struct account *account_of(const struct exchange *exchange)
{
    return &exchange->pool->accounts[exchange->pipe.id % PIPE_ACCOUNTS];
}

/* Closing a pipe in the middle of a message is the fault that transfers.c describes, and not every
 * build can be repaired. So a client that is still sending only loses its replies. */
static void close_if_quiet(const struct exchange *exchange)
{
    if (clock_boot_ms() - account_of(exchange)->heard_ms >= QUIET_MS &&
        nng_pipe_close(exchange->pipe) == 0) {
        backlog_report_cut("nng");
    }
}

/* Past the limit a reply becomes an error, and past twice the limit there is none. */
static void send_reply(struct call *call)
{
    struct exchange *exchange = call->owner;
    struct exchanges *pool = exchange->pool;
    struct account *account = account_of(exchange);
    bool is_anonymous = call->caller.permission == PERMISSION_NONE;
    exchange->total = is_anonymous ? &pool->anonymous_bytes : &pool->admitted_bytes;
    size_t on_pipe = account->unsent_bytes;
    size_t in_all = *exchange->total;
    if (backlog_is_full(on_pipe, in_all)) {
        call->response = nullptr;
        backlog_refuse(&call->error);
    }
    if (backlog_is_full(on_pipe / 2, in_all / 2)) {
        call_destroy(call);
        receive(exchange);
        return;
    }
    size_t size = envelope_size(call);
    nng_msg *reply = nullptr;
    nng_msg_alloc(&reply, size);
    envelope_write(call, nng_msg_body(memory_required(reply)));
    call_destroy(call);

    exchange->unsent_bytes = size + REPLY_OVERHEAD_BYTES;
    account->unsent_bytes += exchange->unsent_bytes;
    *exchange->total += exchange->unsent_bytes;
    nng_aio_set_msg(exchange->aio, reply);
    nng_aio_set_timeout(exchange->aio, BACKLOG_STALL_MS);
    nng_ctx_send(exchange->context, exchange->aio);
}

static void on_received(struct exchange *exchange)
{
    struct exchanges *pool = exchange->pool;
    int still_receiving = --pool->receiving;
    if (nng_aio_result(exchange->aio) != 0) {
        close_exchange(exchange);
        return;
    }
    nng_msg *request = nng_aio_get_msg(exchange->aio);
    if (pool->finished) {
        nng_msg_free(request);
        close_exchange(exchange);
        return;
    }
    if (still_receiving < FEWEST_RECEIVING) {
        open_exchange(pool);
    }

    exchange->pipe = nng_msg_get_pipe(request);
    struct call *call = call_create(pool->api, TRANSPORT_NNG);
    account_of(exchange)->heard_ms = call->started_us / 1000;
    call->owner = exchange;
    call->on_end = send_reply;
    bool admitted = envelope_read(call, (struct text){nng_msg_body(request), nng_msg_len(request)});
    nng_msg_free(request);
    if (!admitted || api_dispatch(call)) {
        send_reply(call);
    }
}

static void on_sent(struct exchange *exchange)
{
    account_of(exchange)->unsent_bytes -= exchange->unsent_bytes;
    *exchange->total -= exchange->unsent_bytes;
    exchange->unsent_bytes = 0;

    int result = nng_aio_result(exchange->aio);
    if (result != 0) {
        nng_msg_free(nng_aio_get_msg(exchange->aio)); /* a failed send leaves it with us */
    }
    if (result == NNG_ETIMEDOUT) {
        close_if_quiet(exchange);
    }
    receive(exchange);
}

static void on_complete(void *context)
{
    struct exchange *exchange = context;
    if (exchange->unsent_bytes > 0) {
        on_sent(exchange);
    } else {
        on_received(exchange);
    }
}

static void open_exchange(struct exchanges *pool)
{
    nng_ctx context;
    if (nng_ctx_open(&context, pool->socket) != 0) {
        return; /* the socket is closing */
    }
    struct exchange *exchange = memory_zeroed(sizeof *exchange);
    exchange->pool = pool;
    exchange->context = context;
    nng_aio_alloc(&exchange->aio, on_complete, exchange);
    memory_required(exchange->aio);
    pool->open++;
    receive(exchange);
}

struct exchanges *exchanges_start(struct api *api, nng_socket socket)
{
    struct exchanges *pool = memory_zeroed(sizeof *pool);
    pool->api = api;
    pool->socket = socket;
    for (int i = 0; i < FEWEST_RECEIVING; i++) {
        open_exchange(pool);
    }
    return pool;
}

void exchanges_finish(struct exchanges *exchanges)
{
    exchanges->finished = true;
    for (int ms = 0; ms < FINISH_WAIT_MS && exchanges->open > exchanges->receiving; ms++) {
        nng_msleep(1);
    }
}

void exchanges_destroy(struct exchanges *exchanges)
{
    while (exchanges->open > 0) {
        nng_msleep(1);
    }
    assert(exchanges->admitted_bytes == 0 && exchanges->anonymous_bytes == 0);
    free(exchanges);
}
