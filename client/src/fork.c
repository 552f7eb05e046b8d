#include "fork.h"

#include <pthread.h>
#include <stdatomic.h>

#include "snowflakes.h"

uint64_t fork_epoch;
static bool watched;

static void enter_child()
{
    fork_epoch += UINT64_C(1) << 48;
    snowflakes_forget();
}

/* At load and not at first use: the program may use nng itself, fork, and only then call us. */
[[gnu::constructor]]
static void watch()
{
    watched = pthread_atfork(nullptr, nullptr, enter_child) == 0;
}

uint64_t fork_next_serial()
{
    static _Atomic uint64_t latest;
    return atomic_fetch_add(&latest, 1) + 1;
}

bool fork_is_watched()
{
    return watched;
}
