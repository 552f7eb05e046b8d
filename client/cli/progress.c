#include "progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "thread.h"

enum {
    INTERVAL_MS = 250
};

struct progress progress_start(bool wanted)
{
    int64_t now_ms = thread_now_ms();
    return (struct progress){.enabled = wanted && isatty(STDERR_FILENO), .last_ms = now_ms};
}

void progress_show(struct progress *progress, const char *doing, double share, uint64_t ids)
{
    int64_t elapsed_ms = thread_now_ms() - progress->last_ms;
    if (!progress->enabled || elapsed_ms < INTERVAL_MS) {
        return;
    }
    double rate = (double)(ids - progress->last_ids) * 1000 / (double)elapsed_ms;
    fprintf(stderr, "\r%s %3.0f%%  %" PRIu64 " IDs  %.*f%s a second\033[K", doing, share * 100, ids,
            rate >= 1e6, rate >= 1e6 ? rate / 1e6 : rate, rate >= 1e6 ? " million" : "");
    progress->shown = true;
    progress->last_ids = ids;
    progress->last_ms += elapsed_ms;
}

void progress_end(struct progress *progress)
{
    if (progress->shown) {
        fputs("\r\033[K", stderr);
    }
    progress->shown = false;
}
