/* Preloaded into Redis, to set its wall clock from the same file as libfaketime's. That library
 * allocates as it starts, and deadlocks with jemalloc, which reads the clock as it does. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static int64_t now_us()
{
    char seconds[64] = "";
    const char *path = getenv("FAKETIME_TIMESTAMP_FILE");
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0 || read(fd, seconds, sizeof seconds - 1) <= 0) {
        _exit(1);
    }
    close(fd);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000 + (int64_t)(strtod(seconds, nullptr) * 1e6);
}

#pragma GCC visibility push(default)

int gettimeofday(struct timeval *restrict tv, void *restrict)
{
    int64_t us = now_us();
    *tv = (struct timeval){us / 1000000, us % 1000000};
    return 0;
}

time_t time(time_t *timer)
{
    time_t seconds = now_us() / 1000000;
    if (timer) {
        *timer = seconds;
    }
    return seconds;
}
