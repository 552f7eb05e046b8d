/* Tries the live server, for --check. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "config/settings.h"

/* Prints what will and will not work there. False if IDs cannot be served from it. It blocks, and
 * its only write is to `key`, which it deletes in the same script. */
bool probe_redis(const struct redis_settings *settings, const char *key, FILE *out,
                 struct error *error);
