/* The calls that bench_library can time. A call that fails ends the program. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <firn.h>

/* One thread's. */
struct caller {
    firn_client *client;
    const char *kind, *user;
    size_t batch;
    void *results; /* room for `batch` IDs of either sort */
    uint64_t serial;
};

struct operation {
    const char *name;
    /* Makes the call that many times. */
    void (*repeat)(struct caller *caller, uint64_t times);
    /* For calls that draw one ID: the last one, or a 64-bit hash of its text. */
    uint64_t (*last_id)(const struct caller *caller);
};

/* nullptr if there is none of that name. */
const struct operation *operation_find(const char *name);
