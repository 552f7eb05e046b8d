/* The memory that one connection's streams hold, by the rules of transport/backlog.h. */
#pragma once

#include <stddef.h>

#include "transport/backlog.h"

/* What all of a port's connections hold. Those that have made no admitted call are kept apart, so
 * that health checks, which need no token, cannot crowd out calls. */
struct account_totals {
    size_t admitted_bytes, anonymous_bytes;
};

struct account {
    struct account_totals *totals;
    size_t *total; /* the one that `held_bytes` is part of */
    size_t held_bytes;
    size_t output_bytes; /* those of them that are replies */
};

static inline struct account account_open(struct account_totals *totals)
{
    return (struct account){.totals = totals, .total = &totals->anonymous_bytes};
}

static inline void account_admit(struct account *account)
{
    *account->total -= account->held_bytes;
    account->total = &account->totals->admitted_bytes;
    *account->total += account->held_bytes;
}

static inline bool account_has_room(const struct account *account, size_t size)
{
    return !backlog_is_full(account->held_bytes + size, *account->total);
}

static inline void account_hold(struct account *account, size_t size)
{
    account->held_bytes += size;
    *account->total += size;
}

static inline void account_release(struct account *account, size_t size)
{
    account->held_bytes -= size;
    *account->total -= size;
}

static inline void account_hold_output(struct account *account, size_t size)
{
    account->output_bytes += size;
    account_hold(account, size);
}

static inline void account_release_output(struct account *account, size_t size)
{
    account->output_bytes -= size;
    account_release(account, size);
}
