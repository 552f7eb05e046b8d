#include "transport/nng/exchanges.h"

#include <assert.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include <nng/supplemental/util/platform.h>

#include "base/memory.h"
#include "transport/backlog.h"
#include "transport/nng/envelope.h"

enum {
    FEWEST_RECEIVING = 16,
    MOST_RECEIVING = 256,
    REPLY_OVERHEAD_BYTES = 2048, /* what an unsent reply holds besides its bytes */
    PIPE_ACCOUNTS = 1 << 15,
    FINISH_WAIT_MS = 200,
};

struct exchanges {
    struct api *api;
    nng_socket socket;
    atomic_int open, receiving;
    atomic_bool finished;
    atomic_size_t unsent_bytes;
    /* By pipe ID. nng numbers pipes in order, so two live ones rarely share an account. */
    atomic_size_t pipe_unsent_bytes[PIPE_ACCOUNTS];
};

struct exchange {
    struct exchanges *pool;
    nng_ctx context;
    nng_aio *aio;
    nng_pipe pipe;
    size_t unsent_bytes; /* 0 unless it is sending */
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
    exchange->pool->receiving++;
    nng_aio_set_timeout(exchange->aio, NNG_DURATION_INFINITE);
    nng_ctx_recv(exchange->context, exchange->aio);
}

static atomic_size_t *account_of(const struct exchange *exchange)
{
    return &exchange->pool->pipe_unsent_bytes[exchange->pipe.id % PIPE_ACCOUNTS];
}

static void cut_pipe(nng_pipe pipe)
{
    if (nng_pipe_close(pipe) == 0) {
        backlog_report_cut("nng");
    }
}

static void send_reply(struct call *call)
{
    struct exchange *exchange = call->owner;
    size_t size = envelope_size(call);
    nng_msg *reply = NULL;
    nng_msg_alloc(&reply, size);
    envelope_write(call, nng_msg_body(memory_required(reply)));
    call_destroy(call);

    exchange->unsent_bytes = size + REPLY_OVERHEAD_BYTES;
    size_t on_pipe = atomic_fetch_add(account_of(exchange), exchange->unsent_bytes);
    size_t in_all = atomic_fetch_add(&exchange->pool->unsent_bytes, exchange->unsent_bytes);
    if (backlog_is_full(on_pipe, in_all)) {
        cut_pipe(exchange->pipe);
    }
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
    struct exchanges *pool = exchange->pool;
    *account_of(exchange) -= exchange->unsent_bytes;
    pool->unsent_bytes -= exchange->unsent_bytes;
    exchange->unsent_bytes = 0;

    int result = nng_aio_result(exchange->aio);
    if (result != 0) {
        nng_msg_free(nng_aio_get_msg(exchange->aio)); /* a failed send leaves it with us */
    }
    if (result == NNG_ETIMEDOUT) {
        cut_pipe(exchange->pipe);
    }
    if (pool->receiving < MOST_RECEIVING) {
        receive(exchange);
    } else {
        close_exchange(exchange);
    }
}

/* nng hands a request from thread to thread several times. By default each thread that it wakes
 * takes the core from the waker at once, and those switches cost a quarter of a small call. Under
 * this policy it waits for a free core, or for its turn, with the same share of the CPU. */
static void stop_preempting(void)
{
    static _Thread_local bool done;
    if (!done) {
        done = true;
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    }
}

static void on_complete(void *context)
{
    struct exchange *exchange = context;
    stop_preempting();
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
    assert(exchanges->unsent_bytes == 0);
    free(exchanges);
}
