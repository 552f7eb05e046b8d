/* One line on standard error that a long job rewrites as it goes, if that is a terminal. */
#pragma once

#include <stdint.h>

struct progress {
    bool enabled, shown;
    uint64_t last_ids;
    int64_t last_ms;
};

struct progress progress_start(bool wanted);

/* `share` runs from 0 to 1. Call it as often as you like. */
void progress_show(struct progress *progress, const char *doing, double share, uint64_t ids);

/* Wipes the line. */
void progress_end(struct progress *progress);
