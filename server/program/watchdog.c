#include "program/watchdog.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "observe/log.h"

/* A thread, because a signal handler could not use the log. */
static void *watch(void *context)
{
    struct watchdog *watchdog = context;
    while (sem_clockwait(&watchdog->closed, CLOCK_MONOTONIC, &watchdog->deadline) != 0) {
        if (errno == ETIMEDOUT) {
            alarm(1); /* in case the log is what hangs */
            log_error("closing has hung; exiting without it");
            _exit(EXIT_FAILURE);
        }
    }
    return nullptr;
}

void watchdog_start(struct watchdog *watchdog, int seconds)
{
    sem_init(&watchdog->closed, 0, 0);
    clock_gettime(CLOCK_MONOTONIC, &watchdog->deadline);
    watchdog->deadline.tv_sec += seconds;
    watchdog->running = pthread_create(&watchdog->thread, nullptr, watch, watchdog) == 0;
}

void watchdog_stop(struct watchdog *watchdog)
{
    sem_post(&watchdog->closed);
    if (watchdog->running) {
        pthread_join(watchdog->thread, nullptr);
    }
    sem_destroy(&watchdog->closed);
}
