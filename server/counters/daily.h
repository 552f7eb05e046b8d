/* The daily counter behind a format's {seq}. Its blocks come through the lease keeper. */
#pragma once

#include <stdint.h>

#include "counters/sequence.h"
#include "lease/leases.h"

struct daily;

/* `pattern` names the counter in Redis, and must outlive the result. */
struct daily *daily_create(struct leases *leases, const char *pattern, int64_t min_block);

/* The lease thread must have stopped. */
void daily_destroy(struct daily *daily);

struct sequence *daily_sequence(const struct daily *daily);

/* Call it every second or so, with cluster time: it keeps today's numbers in stock and, shortly
 * before midnight, tomorrow's. Returns how many of today's there are. */
int64_t daily_prefetch(struct daily *daily, int64_t now_ms);
