/* One caller's request for IDs, and the makings of them that it has been given. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/loop.h"
#include "counters/counters.h"
#include "counters/sequence.h"
#include "ids/render.h"
#include "lease/supply.h"
#include "wire/text.h"

enum draw_form {
    DRAW_NUMBERS,   /* Snowflake IDs that stay numbers */
    DRAW_TEXT,      /* text, with `user` in it */
    DRAW_BARE_TEXT, /* text, with the user value left for the caller to put in */
};

struct draw {
    /* The caller's. */
    const char *kind; /* from kinds_read_name */
    enum draw_form form;
    struct text user; /* trimmed */
    uint32_t count;
    bool partial;       /* one ID will do */
    bool with_prefixes; /* for draw_render alone */
    int64_t deadline_ms;
    struct arena *arena;
    void (*done)(struct draw *draw, const struct error *error /* or nullptr */);
    void *context;

    /* The result. A template needs Snowflake IDs or numbers, never both. */
    const struct template *template;
    uint32_t taken;
    struct snowflakes snowflakes;
    struct numbers numbers;
    int64_t step;
    struct day day;
    int64_t lifetime_ms; /* how long a cache may keep the IDs */
    int64_t lag_ms;
    uint64_t reserve;
    bool uncached;

    /* The issuer's own. */
    struct issuer *issuer;
    struct sequence *sequence;
    struct series *issued;
    struct counter_query *counter;
    struct loop_task task;
    struct lobby *lobby;
    STAILQ_ENTRY(draw) link;
};

/* IDs of one shape, as render_write leaves them. */
struct text_run {
    char *bytes;
    struct id_shape shape;
};

/* Before anything is taken: whether the IDs can fit in a reply, and how many surely do. */
bool draw_check_size(const struct draw *draw, struct error *error);
uint32_t draw_most_that_fit(const struct draw *draw);

/* Writes a finished draw's IDs, without the user value, into its arena. */
bool draw_render(const struct draw *draw, struct text_run **runs, size_t *run_count,
                 struct error *error);

/* The same IDs as separate strings, with the user value. nullptr on failure. */
char **draw_render_strings(const struct draw *draw, struct error *error);
