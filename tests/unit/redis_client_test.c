/* The client against a real server. Topologies and TLS are in tests/integration. */
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <event2/event.h>

#include "base/clock.h"
#include "base/memory.h"
#include "redis/private_server.h"
#include "redis/redis.h"
#include "redis/resp.h"
#include "unit.h"

static const char increment[] = "return redis.call('INCR', KEYS[1])";
static const char echo[] = "return ARGV[1]";

static struct {
    char directory[32];
    struct private_redis *server;
    pid_t pid;
    redisContext *admin;
    redisReply *admin_reply;
    struct loop *loop;
    struct redis_settings settings;
    struct redis *redis;
} lab;

struct answer {
    long long integer;
    size_t size;
    uint64_t connection;
    int calls;
    struct error error;
    char last_byte;
};

/* The reply lasts until the next. */
static const redisReply *admin(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    freeReplyObject(lab.admin_reply);
    lab.admin_reply = redisvCommand(lab.admin, format, arguments);
    va_end(arguments);
    assert_non_null(lab.admin_reply);
    assert_int_not_equal(lab.admin_reply->type, REDIS_REPLY_ERROR);
    return lab.admin_reply;
}

static long long stored_count()
{
    return admin("EVAL %s 0", "return tonumber(redis.call('GET', 'count') or 0)")->integer;
}

static long calls_of(const char *statistic)
{
    const char *found = resp_info(admin("INFO commandstats")->str, statistic);
    return found[0] ? strtol(found + strlen("calls="), nullptr, 10) : 0;
}

static int start_server(void **)
{
    signal(SIGPIPE, SIG_IGN);
    struct error error;
    snprintf(lab.directory, sizeof lab.directory, "/tmp/firn-XXXXXX");
    lab.server = private_redis_start(mkdtemp(lab.directory), &error);
    assert_non_null(lab.server);
    const char *url = private_redis_url(lab.server);
    lab.settings = (struct redis_settings){.url = url, .durability = "check", .timeout_ms = 20000};
    lab.admin = redisConnectUnix(url + strlen("unix://"));
    lab.pid = (pid_t)strtol(resp_info(admin("INFO server")->str, "process_id"), nullptr, 10);
    lab.loop = loop_create();
    return 0;
}

static int remove_file(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

static int stop_server(void **)
{
    redis_close(lab.redis);
    loop_destroy(lab.loop);
    freeReplyObject(lab.admin_reply);
    redisFree(lab.admin);
    kill(lab.pid, SIGCONT);
    private_redis_stop(lab.server);
    int failed = nftw(lab.directory, remove_file, 8, FTW_DEPTH | FTW_PHYS);
    memset(&lab, 0, sizeof lab);
    return failed;
}

static void open_client(enum redis_use use)
{
    struct error error;
    lab.redis = redis_open(lab.loop, &lab.settings, use, &error);
    assert_non_null(lab.redis);
}

static void on_answer(const struct redis_result *result, void *context)
{
    struct answer *answer = context;
    const redisReply *reply = result->reply;
    answer->calls++;
    if (!reply) {
        answer->error = *result->error;
        return;
    }
    answer->integer = reply->integer;
    answer->size = reply->len;
    answer->last_byte = (char)(reply->len > 0 ? reply->str[reply->len - 1] : 0);
    answer->connection = result->connection;
}

static void start(const char *script, struct text argument, int64_t allowed_ms,
                  struct answer *answer)
{
    struct text words[] = {text_of("count"), argument};
    *answer = (struct answer){};
    redis_eval(lab.redis,
               &(struct redis_request){script, words, 1, 2, clock_boot_ms() + allowed_ms},
               on_answer, answer);
    assert_int_equal(answer->calls, 0);
}

static void await(const struct answer *answer)
{
    while (answer->calls == 0) {
        event_base_loop(loop_base(lab.loop), EVLOOP_ONCE);
    }
    assert_int_equal(answer->calls, 1);
}

static struct answer run(const char *script)
{
    struct answer answer;
    start(script, text_of(nullptr), 60000, &answer);
    await(&answer);
    return answer;
}

static struct answer run_until(enum status status)
{
    struct answer answer;
    int64_t deadline_ms = clock_boot_ms() + 30000;
    while ((answer = run(increment)).error.status != status) {
        assert_true(clock_boot_ms() < deadline_ms);
    }
    return answer;
}

static void assert_failed(struct answer answer, enum status status, const char *words)
{
    assert_string_equal(status_name(answer.error.status), status_name(status));
    assert_contains(answer.error.message, words);
}

static void TEST(answers_a_pipeline_in_order)
{
    static struct answer answers[5000];
    open_client(REDIS_PLAIN);
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        start(increment, text_of(nullptr), 60000, &answers[i]);
    }
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        await(&answers[i]);
        assert_int_equal(answers[i].integer, i + 1);
    }
    assert_int_equal(calls_of("cmdstat_script|load"), 1);
}

static void TEST(carries_any_bytes_of_any_size)
{
    static char bytes[3 << 20];
    unit_fill(bytes, sizeof bytes);
    open_client(REDIS_PLAIN);
    for (size_t size = 1; size <= sizeof bytes; size = size * 2 + size / 2) {
        struct answer answer;
        start(echo, (struct text){bytes, size}, 60000, &answer);
        await(&answer);
        assert_int_equal(answer.size, size);
        assert_true(answer.last_byte == bytes[size - 1]);
    }
}

static void TEST(loads_a_flushed_script_again)
{
    open_client(REDIS_DURABLE);
    assert_int_equal(run(increment).integer, 1);
    admin("SCRIPT FLUSH");
    assert_int_equal(run(increment).integer, 2);
}

static void TEST(a_tiny_deadline_spares_the_connection_and_the_next_reply)
{
    open_client(REDIS_PLAIN);
    uint64_t connection = run(increment).connection;
    struct answer expired, hasty, patient;
    admin("CLIENT PAUSE 60000 WRITE");
    start(increment, text_of(nullptr), 0, &expired);
    start(increment, text_of(nullptr), 100, &hasty);
    start(increment, text_of(nullptr), 60000, &patient);
    await(&hasty);
    admin("CLIENT UNPAUSE");
    await(&patient);

    assert_failed(expired, STATUS_UNAVAILABLE, "nothing was sent");
    assert_failed(hasty, STATUS_UNKNOWN, "outcome is unknown");
    assert_int_equal(hasty.calls, 1);
    assert_int_equal(patient.integer, 3);
    assert_int_equal(patient.connection, connection);
}

static void TEST(silence_opens_the_breaker_and_nothing_is_resent)
{
    lab.settings.timeout_ms = 1000;
    admin("CONFIG SET appendonly no");
    open_client(REDIS_PLAIN);
    struct answer before = run_until(STATUS_OK);
    kill(lab.pid, SIGSTOP);
    assert_int_equal(run(increment).error.status, STATUS_UNKNOWN);
    assert_failed(run_until(STATUS_UNAVAILABLE), STATUS_UNAVAILABLE, "no answer within 1000 ms");
    kill(lab.pid, SIGCONT);

    struct answer after = run_until(STATUS_OK);
    assert_int_not_equal(after.connection, before.connection);
    assert_int_equal(after.integer, stored_count());
    /* The one that timed out may have run, as may one more, sent just before the link ended. */
    assert_in_range(after.integer - before.integer, 1, 3);
}

static void TEST(a_broken_connection_leaves_the_outcome_unknown)
{
    open_client(REDIS_PLAIN);
    assert_int_equal(run(increment).integer, 1);
    admin("CLIENT KILL TYPE normal");
    assert_int_equal(run(increment).error.status, STATUS_UNKNOWN);
    assert_int_equal(run(increment).integer, 2);
}

static void TEST(tells_a_refusal_from_a_failed_script)
{
    static const char raising[] = "redis.call('INCR', KEYS[1]) error('too late')";
    static const char broken[] = "not Lua";
    open_client(REDIS_PLAIN);
    admin("CONFIG SET maxmemory 1");
    assert_failed(run(increment), STATUS_UNAVAILABLE, "maxmemory");
    admin("CONFIG SET maxmemory 0 min-replicas-to-write 1");
    assert_failed(run(increment), STATUS_UNAVAILABLE, "min-replicas-to-write");
    admin("CONFIG SET min-replicas-to-write 0");
    admin("ACL SETUSER default -evalsha");
    assert_failed(run(increment), STATUS_FAILED_PRECONDITION, "ACL");
    admin("ACL SETUSER default +evalsha");
    assert_failed(run(broken), STATUS_INTERNAL, "compiling");
    assert_int_equal(stored_count(), 0);

    assert_failed(run(raising), STATUS_INTERNAL, "too late");
    assert_int_equal(stored_count(), 1);
}

static void TEST(a_busy_server_is_unavailable)
{
    admin("CONFIG SET busy-reply-threshold 10");
    open_client(REDIS_DURABLE);
    run_until(STATUS_OK);
    redisContext *hog = redisConnectUnix(lab.settings.url + strlen("unix://"));
    redisAppendCommand(hog, "EVAL %s 0", "while true do end");
    redisBufferWrite(hog, nullptr);
    assert_failed(run_until(STATUS_UNAVAILABLE), STATUS_UNAVAILABLE, "BUSY");
    admin("SCRIPT KILL");
    run_until(STATUS_OK);
    redisFree(hog);
}

static void TEST(a_demoted_primary_answers_no_durable_read)
{
    open_client(REDIS_DURABLE);
    assert_int_equal(run(echo).error.status, STATUS_OK);
    admin("REPLICAOF 127.0.0.1 0");
    assert_int_not_equal(run(echo).error.status, STATUS_OK);
}

static void TEST(waits_only_on_the_same_connection_and_never_forever)
{
    open_client(REDIS_LEASES);
    uint64_t connection = run(increment).connection;
    struct answer same = {}, other = {};
    redis_wait(lab.redis, connection, 1, 0, on_answer, &same);
    await(&same);
    assert_true(same.connection == connection && same.integer == 0);

    redis_redial(lab.redis);
    assert_int_equal(run(increment).integer, 2);
    redis_wait(lab.redis, connection, 0, 10, on_answer, &other);
    await(&other);
    assert_failed(other, STATUS_UNAVAILABLE, "was lost");
}

static void TEST(durable_scripts_share_a_wait)
{
    static struct answer answers[3000];
    open_client(REDIS_DURABLE);
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        start(increment, text_of(nullptr), 60000, &answers[i]);
    }
    await(&answers[COUNT_OF(answers) - 1]);
    assert_int_equal(answers[COUNT_OF(answers) - 1].integer, COUNT_OF(answers));
    assert_in_range(calls_of("cmdstat_wait"), 3, 30);
}

static void TEST(names_each_setting_that_loses_writes)
{
    static const char *const faults[][3] = {
        {"appendonly", "no", "yes"},
        {"appendfsync", "everysec", "always"},
        {"no-appendfsync-on-rewrite", "yes", "no"},
        {"maxmemory-policy", "volatile-lru", "noeviction"},
    };
    admin("CONFIG SET maxmemory 1gb");
    open_client(REDIS_DURABLE);
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        admin("CONFIG SET %s %s", faults[i][0], faults[i][1]);
        char change[64];
        snprintf(change, sizeof change, "\"%s %s\"", faults[i][0], faults[i][2]);
        assert_failed(run(increment), STATUS_FAILED_PRECONDITION, change);
    }
    assert_int_equal(stored_count(), 0);

    /* Without a limit nothing is evicted, whatever the policy. */
    admin("CONFIG SET appendonly yes appendfsync always no-appendfsync-on-rewrite no maxmemory 0");
    assert_int_equal(run(increment).integer, 1);
    admin("CONFIG SET appendfsync no");
    run_until(STATUS_FAILED_PRECONDITION);
}

static void start_another(const struct redis_result *result, void *context)
{
    struct answer *answers = context;
    on_answer(result, &answers[0]);
    start(increment, text_of(nullptr), 60000, &answers[1]);
}

static void TEST(closing_ends_every_call_once)
{
    open_client(REDIS_DURABLE);
    run(increment);
    admin("CLIENT PAUSE 60000 WRITE");
    struct answer sent, hasty, queued[2] = {};
    start(increment, text_of(nullptr), 60000, &sent);
    start(increment, text_of(nullptr), 200, &hasty);
    await(&hasty);
    struct text key = text_of("count");
    redis_eval(lab.redis, &(struct redis_request){increment, &key, 1, 1, INT64_MAX}, start_another,
               queued);
    redis_close(lab.redis);
    lab.redis = nullptr;
    admin("CLIENT UNPAUSE");

    assert_true(sent.calls == 1 && hasty.calls == 1 && queued[0].calls == 1 &&
                queued[1].calls == 1);
    assert_int_not_equal(sent.error.status, STATUS_OK);
    assert_failed(queued[0], STATUS_UNAVAILABLE, "closed");
    assert_failed(queued[1], STATUS_UNAVAILABLE, "closed");
}

UNIT_AROUND_EACH(start_server, stop_server)
