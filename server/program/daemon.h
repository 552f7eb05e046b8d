/* The daemon's parts, and the order in which they start and stop. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "config/settings.h"
#include "issue/kinds.h"

/* Serves until SIGTERM or SIGINT, and drains. SIGHUP reloads tokens, keys and certificates. */
bool daemon_serve(const struct settings *settings, const struct kinds *kinds, struct error *error);
