#include "counters/period.h"

#include <string.h>
#include <strings.h>

static const struct {
    const char *name;
    int64_t divisor; /* of yyyymmdd */
    const char *pattern, *pinned_pattern;
} restarts[RESTART_COUNT] = {
    [RESTART_NEVER] = {"never", INT64_MAX, "{seq}", "{dc}-{seq}"},
    [RESTART_DAILY] = {"daily", 1, "{date}-{seq}", "{date}-{dc}-{seq}"},
    [RESTART_MONTHLY] = {"monthly", 100, "{yyyy}{MM}-{seq}", "{yyyy}{MM}-{dc}-{seq}"},
    [RESTART_YEARLY] = {"yearly", 10000, "{yyyy}-{seq}", "{yyyy}-{dc}-{seq}"},
};

int64_t period_of(enum restart restart, struct date date)
{
    return (date.year * 10000 + date.month * 100 + date.day) / restarts[restart].divisor;
}

const char *period_restart_name(enum restart restart)
{
    return restarts[restart].name;
}

bool period_parse_restart(struct text name, enum restart *restart)
{
    for (size_t i = 0; i < RESTART_COUNT; i++) {
        if (strlen(restarts[i].name) == name.size &&
            strncasecmp(restarts[i].name, name.data, name.size) == 0) {
            *restart = (enum restart)i;
            return true;
        }
    }
    return false;
}

const char *period_default_pattern(enum restart restart, bool datacenter_pinned)
{
    return datacenter_pinned ? restarts[restart].pinned_pattern : restarts[restart].pattern;
}
