/* The daemon's side of guard.lua: operations to its arguments, and its answers back. Pure. */
#pragma once

#include <stddef.h>

#include "redis/redis.h"
#include "retries/guard.h"
#include "retries/replay_cache.h"

/* The first five are a begin's outcomes. */
enum guard_verdict {
    VERDICT_ACQUIRED,
    VERDICT_REPLAY,
    VERDICT_IN_PROGRESS,
    VERDICT_CONFLICT,
    VERDICT_ABANDONED,
    VERDICT_COMPLETED,
    VERDICT_ABORTED,
    VERDICT_EXTENDED,
    VERDICT_DEFERRED, /* a replay that needs more room, and must be asked for again */
    VERDICT_MISSING,
    VERDICT_NOT_OWNER,
    VERDICT_WAS_ABORTED,
    VERDICT_WAS_COMPLETED,
    VERDICT_OTHER_RESPONSE,
    VERDICT_TOO_LARGE,
    VERDICT_UNREADABLE,
};

extern const char *const guard_verdict_names[];

/* One run for checked operations, in the arena and by the deadline of the first. Its replays
 * take at most `room_bytes` together. */
struct redis_request guard_script_request(struct guard_operation *const *operations, size_t count,
                                          int64_t room_bytes);

/* Fills in the numbers of operation `index`'s answer. Its text, `stored`, belongs to the reply. */
enum guard_verdict guard_script_read(const redisReply *reply, size_t index,
                                     struct guard_operation *operation, struct replay *stored);
