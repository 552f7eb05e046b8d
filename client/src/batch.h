/* The IDs of one reply, handed out in order. One thread at a time. */
#pragma once

#include <sys/queue.h>

#include "router.h"

/* Snowflake IDs as numbers, in place of the name of a kind of text. */
#define BATCH_NUMBERS ""

/* Consecutive numbers, or texts: the prefix that they share, then `width` bytes of each. */
struct run {
    uint32_t count;
    int64_t first;
    uint32_t prefix_width, width;
    uint32_t user_offset; /* after the prefix */
    bool has_user;
    int64_t expires_ms;   /* when they may no longer be handed out of a cache */
    bool expires_sharply; /* their date or their counter's floor is at stake, not just their age */
};

struct batch {
    STAILQ_ENTRY(batch) next;
    uint64_t count; /* left */
    int64_t expires_ms;
    bool expires_sharply;
    bool uncached; /* of a counter that must keep strict order */

    bool is_text;
    void *response;
    size_t run;
    uint32_t taken; /* from that run */
};

struct order {
    const char *kind;
    uint64_t count; /* a batch may have fewer, but has at least one */
    bool without_user;
    bool impatient;
    int64_t deadline_ms;
};

firn_status batch_fetch(struct router *router, const struct order *order, struct batch **fetched);

/* Takes up to `most` IDs, and at least one. Texts are copied to the `size` bytes at `texts`, which
 * must hold one of any width. */
struct run batch_take(struct batch *batch, uint64_t most, char *texts, size_t size);

/* `batch` may be nullptr. */
void batch_free(struct batch *batch);
