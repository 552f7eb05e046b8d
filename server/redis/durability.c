#include "redis/durability.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "redis/resp.h"

bool durability_check(const redisReply *log, const redisReply *memory, struct error *error)
{
    const char *limit = resp_field(memory, "maxmemory");
    bool unlimited = limit && strcmp(limit, "0") == 0;
    const struct {
        const redisReply *reply;
        const char *name, *needed;
        bool harmless;
    } rules[] = {
        {log, "appendonly", "yes", false},
        {log, "appendfsync", "always", false},
        {log, "no-appendfsync-on-rewrite", "no", false},
        {memory, "maxmemory-policy", "noeviction", unlimited},
    };

    char changes[320] = "";
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        const char *value = resp_field(rules[i].reply, rules[i].name);
        if (!value) {
            return error_set(error, STATUS_FAILED_PRECONDITION,
                             "Redis does not show its %s setting; allow CONFIG GET, or set "
                             "redis.durability = \"trust\" if it never loses an acknowledged write",
                             rules[i].name);
        }
        if (!rules[i].harmless && strcmp(value, rules[i].needed) != 0) {
            size_t used = strlen(changes);
            snprintf(changes + used, sizeof changes - used, "%s\"%s %s\" (now %.20s)",
                     used > 0 ? ", " : "", rules[i].name, rules[i].needed, value);
        }
    }
    return !changes[0] || error_set(error, STATUS_FAILED_PRECONDITION,
                                    "Redis may lose writes that it has acknowledged; in its "
                                    "configuration, set %s",
                                    changes);
}
