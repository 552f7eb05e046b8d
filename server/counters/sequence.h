/* A daemon's cache of one counter's numbers, for daily and named counters alike.
 *
 * It holds blocks for two periods at most, and orders more when half of its stock is gone. It aims
 * at 10 minutes' worth by recent demand, so a quiet counter wastes few numbers when its daemon
 * stops, and a busy one lasts through an outage. Any thread. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "ids/calendar.h"
#include "ids/template.h"

enum {
    SEQUENCE_PERIODS = 2
};

/* `count` numbers from `first`, a step apart. */
struct block {
    int64_t first, count;
    int64_t granted_ms;
};

/* What one caller has been given. */
struct numbers {
    struct block *blocks;
    size_t block_count;
    uint32_t count;
    int64_t reserve; /* what is left in stock */
};

/* It stays valid until it is passed to sequence_deliver or sequence_fail. */
struct sequence_order {
    struct sequence *sequence;
    void *context;
    int index; /* below SEQUENCE_PERIODS; open orders never share one */
    struct day day;
    int64_t count;
    int64_t highest_seen; /* or -1 */
};

struct sequence_options {
    enum restart restart;
    int64_t step, min_block;
    /* Called by the thread that takes or prefetches, with no lock held. */
    void (*fetch)(struct sequence_order *order);
    void *context;
};

struct sequence *sequence_create(const struct sequence_options *options);
void sequence_destroy(struct sequence *sequence);

/* Takes from `least` to `count` numbers of the period that holds `day`. If there are too few it
 * takes none: then try again soon, unless it fails because the last order did. */
bool sequence_take(struct sequence *sequence, struct day day, int64_t boot_ms, uint32_t least,
                   uint32_t count, struct arena *arena, struct numbers *taken, struct error *error);

/* Tops up the stock of the period that holds `day`, and returns its present size. */
int64_t sequence_prefetch(struct sequence *sequence, struct day day, int64_t boot_ms);

void sequence_deliver(struct sequence_order *order, struct block block);
void sequence_fail(struct sequence_order *order, int64_t boot_ms, const struct error *error);

/* Gives up the numbers of that period that are not above `floor`, ordered ones too. */
void sequence_raise(struct sequence *sequence, struct day day, int64_t floor);
