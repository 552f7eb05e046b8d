/* Whether a server's settings make it keep what it has acknowledged. Pure. */
#pragma once

#include <hiredis/hiredis.h>

#include "base/error.h"

/* The patterns for CONFIG GET. */
#define DURABILITY_LOG_SETTINGS "*append*"
#define DURABILITY_MEMORY_SETTINGS "maxmemory*"

/* Takes the two replies, which may be errors. Fails with FAILED_PRECONDITION, naming every setting
 * to change. */
bool durability_check(const redisReply *log, const redisReply *memory, struct error *error);
