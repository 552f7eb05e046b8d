/* The baseline for the nng transport: a bare REP echo with contexts. Usage: bench_echo URL */
#include <err.h>
#include <stdio.h>
#include <unistd.h>

#include <nng/nng.h>
#include <nng/protocol/reqrep0/rep.h>

enum {
    CONTEXTS = 128,
};

struct echo {
    nng_aio *aio;
    nng_ctx context;
    bool sending;
};

static void require(int result)
{
    if (result != 0) {
        errx(1, "%s", nng_strerror(result));
    }
}

static void on_complete(void *context)
{
    struct echo *echo = context;
    require(nng_aio_result(echo->aio));
    echo->sending = !echo->sending;
    (echo->sending ? nng_ctx_send : nng_ctx_recv)(echo->context, echo->aio);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        errx(2, "usage: bench_echo URL");
    }
    static struct echo echoes[CONTEXTS];
    nng_socket socket;
    require(nng_rep0_open(&socket));
    for (struct echo *echo = echoes; echo < echoes + CONTEXTS; echo++) {
        require(nng_ctx_open(&echo->context, socket));
        require(nng_aio_alloc(&echo->aio, on_complete, echo));
        nng_ctx_recv(echo->context, echo->aio);
    }
    require(nng_listen(socket, argv[1], nullptr, 0));
    fputs("listening\n", stderr);
    pause();
}
