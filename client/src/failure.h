/* The calling thread's last error, which firn_last_error returns. */
#pragma once

#include "firn.h"

enum {
    FAILURE_BYTES = 1024
};

/* Records the message as one line of UTF-8, so it may quote anything, firn_last_error() too. */
[[gnu::format(printf, 1, 2)]]
void failure_record(const char *format, ...);

/* For `return FAIL(FIRN_NOT_FOUND, "no %s", name)`. */
#define FAIL(status, ...) (failure_record(__VA_ARGS__), (firn_status)(status))
#define FAIL_NO_MEMORY() FAIL(FIRN_RESOURCE_EXHAUSTED, "out of memory")
