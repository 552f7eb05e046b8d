/* Ends the process, with a line in the log and status 1, if closing takes too long. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <time.h>

struct watchdog {
    pthread_t thread;
    bool running; /* if no thread can be had, closing goes on unwatched */
    sem_t closed;
    struct timespec deadline;
};

void watchdog_start(struct watchdog *watchdog, int seconds);
void watchdog_stop(struct watchdog *watchdog);
