/* Threads, and the clock by which they wait. Every deadline in the library is a reading of it. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <time.h>

enum {
    THREAD_COARSE_ERROR_MS = 10 /* a tick of the slowest kernel */
};

static inline int64_t thread_read_clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + (uint32_t)now.tv_nsec / 1000000;
}

static inline int64_t thread_now_ms()
{
    return thread_read_clock_ms(CLOCK_MONOTONIC);
}

/* Several times cheaper, and behind by up to THREAD_COARSE_ERROR_MS. */
static inline int64_t thread_coarse_now_ms()
{
    return thread_read_clock_ms(CLOCK_MONOTONIC_COARSE);
}

/* Threads that start between these two inherit a mask that blocks every signal. */
sigset_t thread_block_signals();
void thread_restore_signals(const sigset_t *before);

/* Starts a thread that takes none of the program's signals. */
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* Waits for a thread to end, and after `patience_ms` leaves it to end by itself. */
void thread_leave(pthread_t thread, int64_t patience_ms);

void thread_cond_init(pthread_cond_t *cond);

/* For a condition from thread_cond_init. False once `deadline_ms` has passed. */
bool thread_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t deadline_ms);

void thread_sleep_until(int64_t deadline_ms);
