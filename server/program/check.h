/* firnd --check: says what the settings would do, and serves nothing. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "config/settings.h"
#include "issue/kinds.h"

/* Prints the layout, a sample of each kind, and what the Redis can do if the settings name one. */
bool check_settings(const struct settings *settings, const struct kinds *kinds,
                    struct error *error);
