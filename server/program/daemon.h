/* The daemon's parts, and the order in which they start and stop. */
#pragma once

#include "base/error.h"
#include "config/settings.h"
#include "issue/kinds.h"
#include "redis/private_server.h"

/* Serves until SIGTERM or SIGINT, and drains. SIGHUP reloads tokens, keys and certificates.
 * `private_redis`, unless nullptr, is kept running. */
bool daemon_serve(const struct settings *settings, const struct kinds *kinds,
                  struct private_redis *private_redis, struct error *error);
