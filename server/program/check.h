/* firnd --check: says what the settings would do, and serves nothing. */
#pragma once

#include "base/error.h"
#include "config/settings.h"
#include "issue/kinds.h"

/* Prints the layout and a sample of each kind. If the settings name a Redis, it also compares them
 * with the namespace there, and prints what that Redis can do. */
bool check_settings(const struct settings *settings, const struct kinds *kinds,
                    struct error *error);
