/* Repairs a fault of nng 1.5 that any client can set off by going away in the middle of a message.
 *
 * A pipe moves a message in several reads or writes, each started by the callback of the last. If
 * the pipe is closed while such a callback is queued, the next step is refused without a word, the
 * message never ends, and the one thread that frees pipes waits for it for ever. From then on every
 * closed connection keeps its descriptor.
 *
 * nng starts those steps through two of its public functions, so the daemon defines them, calls the
 * real ones, and fails a step that was refused. A libnng that binds its own symbols bypasses this;
 * ports_are_leaking is for that. */
#include <dlfcn.h>

#include <nng/nng.h>

#include "base/memory.h"

#if NNG_MAJOR_VERSION == 1 && NNG_MINOR_VERSION == 5

typedef void transfer(nng_stream *stream, nng_aio *aio);

static transfer *real_send, *real_recv;

[[gnu::constructor]]
static void find_real_functions()
{
    real_send = memory_required(dlsym(RTLD_NEXT, "nng_stream_send"));
    real_recv = memory_required(dlsym(RTLD_NEXT, "nng_stream_recv"));
}

/* The caller holds its pipe's lock, so `aio` is still alive. A step that did start cannot have this
 * result yet: closing a pipe fails its steps with NNG_ECLOSED before anything cancels them. */
static void fail_if_refused(nng_aio *aio)
{
    if (nng_aio_result(aio) == NNG_ECANCELED) {
        nng_aio_finish(aio, NNG_ECLOSED);
    }
}

[[gnu::visibility("default")]]
void nng_stream_send(nng_stream *stream, nng_aio *aio)
{
    real_send(stream, aio);
    fail_if_refused(aio);
}

[[gnu::visibility("default")]]
void nng_stream_recv(nng_stream *stream, nng_aio *aio)
{
    real_recv(stream, aio);
    fail_if_refused(aio);
}

#endif
