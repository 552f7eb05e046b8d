/* The periods in which a counter counts. */
#pragma once

#include <stdint.h>

#include "ids/calendar.h"
#include "ids/template.h"
#include "wire/text.h"

enum {
    RESTART_COUNT = RESTART_YEARLY + 1
};

/* The period that holds `date`: yyyymmdd, yyyymm, yyyy, or 0 for one that never ends. */
int64_t period_of(enum restart restart, struct date date);

/* "never", "daily", "monthly" or "yearly". */
const char *period_restart_name(enum restart restart);
bool period_parse_restart(struct text name, enum restart *restart);

/* The pattern of a counter that names none: its number, after whatever keeps that unique. */
const char *period_default_pattern(enum restart restart, bool datacenter_pinned);
