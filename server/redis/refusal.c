#include "redis/refusal.h"

#include <string.h>

#include "base/memory.h"

#define USE_CLUSTER "Redis is a Cluster; use redis-cluster://"

/* Redis raises each of these before a script starts, or at its first write. */
static const struct refusal {
    const char *code;
    enum status status;
    enum remedy remedy;
    const char *meaning;
} refusals[] = {
    {"NOSCRIPT", STATUS_UNAVAILABLE, REMEDY_LOAD_SCRIPT, "Redis has lost the script"},
    {"READONLY", STATUS_UNAVAILABLE, REMEDY_FIND_PRIMARY, "Redis is a replica"},
    {"MASTERDOWN", STATUS_UNAVAILABLE, REMEDY_FIND_PRIMARY, "Redis is a replica"},
    {"MOVED", STATUS_FAILED_PRECONDITION, REMEDY_MOVED, USE_CLUSTER},
    {"ASK", STATUS_FAILED_PRECONDITION, REMEDY_ASK, USE_CLUSTER},
    {"CLUSTERDOWN", STATUS_UNAVAILABLE, REMEDY_REFRESH_CLUSTER, "the Redis Cluster is down"},
    {"TRYAGAIN", STATUS_UNAVAILABLE, REMEDY_TRY_AGAIN, "the Redis Cluster is moving these keys"},
    {"LOADING", STATUS_UNAVAILABLE, REMEDY_NONE, "Redis is starting"},
    {"BUSY", STATUS_UNAVAILABLE, REMEDY_NONE, "Redis is running a slow script"},
    {"OOM", STATUS_UNAVAILABLE, REMEDY_NONE, "Redis is full; raise its maxmemory"},
    {"MISCONF", STATUS_UNAVAILABLE, REMEDY_NONE, "Redis cannot write to its disk"},
    {"NOREPLICAS", STATUS_UNAVAILABLE, REMEDY_NONE, "Redis is below min-replicas-to-write"},
    {"NOAUTH", STATUS_UNAVAILABLE, REMEDY_FIND_PRIMARY, "Redis needs a password"},
    {"NOPERM", STATUS_FAILED_PRECONDITION, REMEDY_NONE, "Redis's ACL must allow this"},
};

enum remedy refusal_read(const char *message, struct error *error)
{
    size_t size = strcspn(message, " ");
    for (const struct refusal *row = refusals; row < refusals + COUNT_OF(refusals); row++) {
        if (strlen(row->code) == size && strncmp(message, row->code, size) == 0) {
            error_set(error, row->status, "%s (%s)", row->meaning, message);
            return row->remedy;
        }
    }
    error_set(error, STATUS_INTERNAL, "a script failed in Redis: %s", message);
    return REMEDY_NONE;
}

void refusal_read_wait(const char *message, struct error *error)
{
    message = message ? message : "no count came back";
    bool blocked =
        strstr(message, "NOPERM") == message || strstr(message, "ERR unknown") == message;
    error_set(error, blocked ? STATUS_FAILED_PRECONDITION : STATUS_UNAVAILABLE,
              "Redis refused WAIT: %s", message);
}
