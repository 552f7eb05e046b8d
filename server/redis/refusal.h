/* What one of Redis's error replies means for the script that got it. Pure. */
#pragma once

#include "base/error.h"

enum remedy {
    REMEDY_NONE,
    REMEDY_LOAD_SCRIPT,
    REMEDY_FIND_PRIMARY,
    REMEDY_MOVED,
    REMEDY_ASK,
    REMEDY_TRY_AGAIN,
    REMEDY_REFRESH_CLUSTER,
};

/* Fills `error` as redis.h describes, for when there is no remedy or it cannot be applied. With a
 * remedy, the script has changed nothing. */
enum remedy refusal_read(const char *message, struct error *error);

/* What it means that WAIT answered with `message`, which may be nullptr, and not with a count. */
void refusal_read_wait(const char *message, struct error *error);
