#include "program/probe.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "lease/exchange.h"
#include "redis/redis.h"
#include "redis/reply.h"
#include "redis/resp.h"

enum {
    CENSUS_TIMEOUT_MS = 200,
};

struct probe {
    struct loop *loop;
    struct redis *redis;
    struct text key;
    FILE *out;

    /* The last answer. */
    bool succeeded;
    struct error error;
    uint64_t connection;
    int64_t number;
    char *no_time, *info;
};

[[gnu::format(printf, 3, 4)]]
static void report(const struct probe *probe, const char *topic, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(probe->out, "  %-12s", topic);
    vfprintf(probe->out, format, arguments);
    fputc('\n', probe->out);
    va_end(arguments);
}

static void on_answer(const struct redis_result *result, void *context)
{
    struct probe *probe = context;
    const redisReply *reply = result->reply;
    loop_stop(probe->loop);
    probe->succeeded = reply != nullptr;
    if (!reply) {
        probe->error = *result->error;
        return;
    }
    probe->connection = result->connection;
    probe->number = reply->integer;
    if (reply_size(reply) == 2 && !probe->info) {
        probe->number = reply_integer(reply, 0);
        probe->no_time = memory_format("%s", reply_string(reply, 0));
        probe->info = memory_format("%s", reply_string(reply, 1));
    }
}

static bool await_answer(struct probe *probe)
{
    loop_run(probe->loop);
    return probe->succeeded;
}

static bool run_script(struct probe *probe, struct redis *redis)
{
    static const char script[] = {
#embed "../redis/replicas.lua" suffix(, )
#embed "probe.lua" suffix(, 0)
    };
    struct redis_request request = {script, &probe->key, 1, 1, INT64_MAX};
    /* A dial may take as long as a script may wait for it, and its failure says more. */
    for (int attempt = 0; attempt < 3; attempt++) {
        redis_eval(redis, &request, on_answer, probe);
        if (await_answer(probe) || probe->error.status != STATUS_UNAVAILABLE) {
            break;
        }
    }
    return probe->succeeded;
}

static bool try_scripts(struct probe *probe)
{
    if (!run_script(probe, probe->redis)) {
        return false;
    }
    if (!probe->info) {
        return error_set(&probe->error, STATUS_INTERNAL, "Redis answered a script with nonsense");
    }
    const char *valkey = resp_info(probe->info, "valkey_version");
    const char *version = valkey[0] ? valkey : resp_info(probe->info, "redis_version");
    report(probe, "server", "%s %.*s%sruns scripts and takes writes",
           valkey[0] ? "Valkey" : "Redis", (int)strspn(version, "0123456789."), version,
           version[0] ? " " : "");
    report(probe, "INFO", "%s",
           probe->info[0] ? "allowed" : "blocked, so each reconnection costs a new lease");
    return true;
}

static bool try_clock(struct probe *probe)
{
    if (probe->no_time[0]) {
        report(probe, "TIME", "refused in scripts");
        return error_set(&probe->error, STATUS_FAILED_PRECONDITION,
                         "Redis refuses TIME in scripts, which leases cannot do without: %s",
                         probe->no_time);
    }
    int64_t difference_ms = imaxabs(probe->number - clock_wall_ms());
    report(probe, "TIME", "allowed in scripts, and %" PRId64 " ms from this host's clock",
           difference_ms);
    return difference_ms <= LEASE_MAX_CLOCK_DIFFERENCE_MS ||
           error_set(&probe->error, STATUS_FAILED_PRECONDITION,
                     "Redis's clock and this host's differ by more than %d s",
                     LEASE_MAX_CLOCK_DIFFERENCE_MS / 1000);
}

static bool try_replicas(struct probe *probe)
{
    int connected = (int)strtol(resp_info(probe->info, "connected_slaves"), nullptr, 10);
    int awaited = probe->info[0] ? connected : INT16_MAX;
    redis_wait(probe->redis, probe->connection, awaited, CENSUS_TIMEOUT_MS, on_answer, probe);
    if (!await_answer(probe)) {
        report(probe, "replicas", "unknown: %s", probe->error.message);
        /* Leases use WAIT only to count replicas, or to hear from those that INFO shows. */
        return awaited == 0 || redis_has_sentinels(probe->redis);
    }
    if (probe->number < connected) {
        report(probe, "replicas", "%d, of which only %" PRId64 " answered", connected,
               probe->number);
    } else {
        report(probe, "replicas", "%" PRId64, probe->number);
    }
    return true;
}

static bool try_sentinels(struct probe *probe)
{
    if (!redis_has_sentinels(probe->redis)) {
        return true;
    }
    redis_ask_sentinels(probe->redis, on_answer, probe);
    if (await_answer(probe)) {
        report(probe, "Sentinels", "a majority names this primary, in epoch %" PRId64,
               probe->number);
    }
    return probe->succeeded;
}

static void try_durability(struct probe *probe, const struct redis_settings *settings)
{
    struct redis *durable = redis_open(probe->loop, settings, REDIS_DURABLE, &probe->error);
    bool works = durable && run_script(probe, durable);
    bool trusted = strcmp(settings->durability, "trust") == 0;
    const char *success = trusted ? "taken on trust" : "keeps what it acknowledges";
    report(probe, "durability", "%s", works ? success : probe->error.message);
    fprintf(probe->out,
            "IDs and token buckets will work.\n"
            "Named counters, the request guard and state machines will %s.\n",
            works ? "work" : "be refused");
    redis_close(durable);
}

bool probe_redis(const struct redis_settings *settings, const char *key, FILE *out,
                 struct error *error)
{
    struct probe probe = {.loop = loop_create(), .key = text_of(key), .out = out};
    probe.redis = redis_open(probe.loop, settings, REDIS_PLAIN, &probe.error);
    fputs("Redis:\n", out);
    bool usable = probe.redis && try_scripts(&probe) && try_clock(&probe) && try_replicas(&probe) &&
                  try_sentinels(&probe);
    if (usable) {
        try_durability(&probe, settings);
    } else {
        fputs("IDs cannot be served from this Redis.\n", out);
        *error = probe.error;
    }
    redis_close(probe.redis);
    loop_destroy(probe.loop);
    free(probe.no_time);
    free(probe.info);
    return usable;
}
