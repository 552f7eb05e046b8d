#include "mirror.h"

#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <hiredis/hiredis.h>

#include "base/arena.h"
#include "lease/scripts.h"

enum {
    MAX_WORDS = 64
};

struct mirror {
    pid_t server;
    redisContext *redis;
};

/* Wraps the shipped script. Its own arguments come after the script's. */
#define WRAPPER                                                                                    \
    "local real, pop = redis, function() return table.remove(ARGV) end\n"                          \
    "local info, now, cursor, after, before = pop(), pop(), pop(), pop(), pop()\n"                 \
    "real.call('DEL', KEYS[1])\n"                                                                  \
    "real.call('COPY', 'version:' .. before, KEYS[1])\n"                                           \
    "real.call('SET', KEYS[2], cursor)\n"                                                          \
    "local redis = {call = real.call, pcall = function(command, ...)\n"                            \
    "  if command == 'TIME' then return {now:sub(1, -4), now:sub(-3) .. '999'} end\n"              \
    "  if command == 'INFO' then return info ~= '' and info or {err = 'NOPERM'} end\n"             \
    "  return real.pcall(command, ...)\n"                                                          \
    "end}\n"                                                                                       \
    "function redis.sha1hex(address) return address:match('port=(.*)') end\n"                      \
    "local reply = (function()\n%s\nend)()\n"                                                      \
    "real.call('COPY', KEYS[1], 'version:' .. after, 'REPLACE')\n"                                 \
    "return reply\n"

struct mirror *mirror_open()
{
    char directory[] = "/tmp/firn-sim-XXXXXX";
    char *path = memory_format("%s/redis.sock", (char *)memory_required(mkdtemp(directory)));
    struct mirror *mirror = memory_zeroed(sizeof *mirror);
    mirror->server = fork();
    if (mirror->server == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execlp("redis-server", "redis-server", "--port", "0", "--unixsocket", path, "--dir",
               directory, "--save", "", "--logfile", "/dev/null", (char *)nullptr);
        err(EXIT_FAILURE, "redis-server");
    }
    while ((mirror->redis = memory_required(redisConnectUnix(path)))->err) {
        redisFree(mirror->redis);
        if (waitpid(mirror->server, nullptr, WNOHANG) != 0) {
            errx(EXIT_FAILURE, "redis-server did not start");
        }
        usleep(10000);
    }
    /* Once it answers, it is done with its directory. */
    freeReplyObject(redisCommand(mirror->redis, "PING"));
    unlink(path);
    rmdir(directory);
    free(path);
    return mirror;
}

void mirror_close(struct mirror *mirror)
{
    redisFree(mirror->redis);
    kill(mirror->server, SIGKILL);
    waitpid(mirror->server, nullptr, 0);
    free(mirror);
}

static const char *info_of(const struct server_facts *facts, struct arena *arena)
{
    char run_id[LEASE_RUN_ID_BYTES], replid[LEASE_RUN_ID_BYTES];
    store_spell_id(facts->run_id, run_id);
    store_spell_id(facts->replid, replid);
    const char *info =
        arena_format(arena,
                     "run_id:%s\r\nuptime_in_seconds:%" PRId64 "\r\nmaster_replid:%s\r\n"
                     "total_net_repl_input_bytes:%d\r\n",
                     run_id, facts->uptime_s, replid, facts->has_replicated);
    for (int i = 0; i < facts->replica_count; i++) {
        info = arena_format(
            arena, "%sslave%d:ip=127.0.0.1,port=%d,state=online,offset=1,lag=%" PRId64 "\r\n", info,
            i, facts->replicas[i].server, facts->replicas[i].lag_s);
    }
    return facts->run_id ? info : "";
}

static redisReply *evaluate(struct mirror *mirror, const struct redis_request *request,
                            struct mirror_step step, const struct server_facts *facts,
                            struct arena *arena)
{
    const char *words[MAX_WORDS] = {"EVAL", arena_format(arena, WRAPPER, request->script),
                                    arena_format(arena, "%zu", request->key_count)};
    int count = 3;
    for (size_t i = 0; i < request->word_count; i++) {
        words[count++] = arena_string(arena, request->words[i]);
    }
    int64_t numbers[] = {step.version_before, step.version_after, step.cursor_before,
                         facts->now_ms};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        words[count++] = arena_format(arena, "%" PRId64, numbers[i]);
    }
    words[count++] = info_of(facts, arena);
    redisReply *answer = redisCommandArgv(mirror->redis, count, words, nullptr);
    if (!answer || answer->type == REDIS_REPLY_ERROR) {
        errx(EXIT_FAILURE, "Redis: %s", answer ? answer->str : mirror->redis->errstr);
    }
    return answer;
}

static const char *describe(const struct lease_reply *reply, struct arena *arena)
{
    if (reply->error) {
        return arena_format(arena, "%.*s", (int)strcspn(reply->error->message, ":"),
                            reply->error->message);
    }
    const char *text = arena_format(
        arena, "%" PRId64 " %d %" PRId64 " %s %s %d", reply->now_ms, reply->replicas.count,
        reply->replicas.seen_ms, reply->replicas.names, reply->replicas.run_id, reply->free_slots);
    for (int i = 0; i < reply->value_count; i++) {
        text = arena_format(arena, "%s %" PRId64, text, reply->values[i]);
    }
    return text;
}

void mirror_check(struct mirror *mirror, struct run *run, struct mirror_step step,
                  const struct script_call *call, const struct lease_reply *modelled)
{
    struct arena arena = {};
    struct lease_site site = lease_site_of("sim", "sim", &run->layout, &arena);
    struct redis_request request = lease_script_request(&site, call->request, call->block, &arena);
    redisReply *answer = evaluate(mirror, &request, step, &call->facts, &arena);
    struct lease_reply real =
        lease_script_reply(call->request, &(struct redis_result){.reply = answer}, &arena);
    const char *expected = describe(modelled, &arena), *actual = describe(&real, &arena);
    if (strcmp(expected, actual) != 0) {
        run_fail(run, "wrong model: it answers \"%s\", but the Lua \"%s\"", expected, actual);
    }
    freeReplyObject(answer);
    arena_release(&arena);
}
