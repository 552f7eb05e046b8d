#include "thread.h"

#include <errno.h>

static struct timespec timespec_of(int64_t ms)
{
    return (struct timespec){.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000};
}

sigset_t thread_block_signals()
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    return before;
}

void thread_restore_signals(const sigset_t *before)
{
    pthread_sigmask(SIG_SETMASK, before, nullptr);
}

bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t before = thread_block_signals();
    bool started = pthread_create(thread, nullptr, run, argument) == 0;
    thread_restore_signals(&before);
    return started;
}

void thread_leave(pthread_t thread, int64_t patience_ms)
{
    struct timespec until = timespec_of(thread_read_clock_ms(CLOCK_REALTIME) + patience_ms);
    if (patience_ms == 0 || pthread_timedjoin_np(thread, nullptr, &until) != 0) {
        pthread_detach(thread);
    }
}

void thread_cond_init(pthread_cond_t *cond)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &attributes);
    pthread_condattr_destroy(&attributes);
}

bool thread_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t deadline_ms)
{
    struct timespec until = timespec_of(deadline_ms);
    return pthread_cond_timedwait(cond, mutex, &until) != ETIMEDOUT;
}

void thread_sleep_until(int64_t deadline_ms)
{
    struct timespec until = timespec_of(deadline_ms);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, nullptr) == EINTR) {
    }
}
