#include "redis/durable.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <event2/event.h>

#include "base/clock.h"
#include "base/memory.h"
#include "observe/log.h"
#include "redis/durability.h"
#include "redis/reply.h"

enum {
    MAX_BATCH = 1024,
    CHECK_LIFETIME_MS = 1000,
    SURVEY_INTERVAL_MS = 1000,
    SHORT_SURVEY_INTERVAL_MS = 100,
    CENSUS_INTERVAL_MS = 10000,
    CENSUS_TIMEOUT_MS = 50,
    PATIENCE_MS = 60000,
};

struct durable {
    const struct access *access;
    const struct redis_witness *witness; /* NULL once it has answered */
    struct operation_queue *waiting;
    void (*send)(struct operation *operation);
    struct event *wake, *tick;

    /* The link, and what is known only for as long as it lasts. */
    struct link *link;
    bool busy; /* with a check, a survey or a batch */
    bool info_blocked;
    int64_t checked_until_ms, survey_at_ms, census_at_ms;
    redisReply *log_settings;
    struct operation *held[MAX_BATCH];
    size_t held_count;
    int awaited;

    /* The primary, which may outlast a link. */
    struct address address;
    char run_id[41];
    int64_t seen_ms;
    int replicas;
    int64_t short_since_ms; /* 0 while every replica answers */
    struct error shortfall;
    bool forgiving; /* once it has been found again */
};

static void become_idle(struct durable *durable)
{
    durable->busy = false;
    durable_wake(durable);
}

static void forget_replicas(struct durable *durable)
{
    durable->replicas = 0;
    durable->short_since_ms = 0;
    durable->forgiving = false;
}

/* Takes a recent sighting for its own. INFO comes next, and tells whether it was of this server. */
static void on_witness(redisReply *reply, const struct error *error, void *context)
{
    struct durable *durable = context;
    if (error) {
        return;
    }
    durable->witness = NULL;
    int64_t age_ms = MAX(reply_integer(reply, 1), 0);
    if (reply_size(reply) > 0 && age_ms < PATIENCE_MS) {
        durable->replicas = (int)reply_integer(reply, 0);
        durable->seen_ms = clock_boot_ms() - age_ms;
        snprintf(durable->run_id, sizeof durable->run_id, "%s", reply_string(reply, 2));
    }
}

/* A server that was already running when another was last seen is a promoted replica, and owes
 * nothing to the other's count. One that started later may be the same primary, restarted. */
static void on_server_info(redisReply *reply, const struct error *error, void *context)
{
    struct durable *durable = context;
    if (error || reply->type != REDIS_REPLY_STRING) {
        return;
    }
    const char *run_id = resp_info(reply->str, "run_id");
    int64_t uptime_s = strtol(resp_info(reply->str, "uptime_in_seconds"), NULL, 10);
    if (strncmp(run_id, durable->run_id, sizeof durable->run_id - 1) != 0 &&
        uptime_s - 1 > (clock_boot_ms() - durable->seen_ms) / 1000) {
        forget_replicas(durable);
    }
    strncpy(durable->run_id, run_id, sizeof durable->run_id - 1);
}

static void on_replication_info(redisReply *reply, const struct error *error, void *context)
{
    struct durable *durable = context;
    if (error || reply->type != REDIS_REPLY_STRING) {
        if (!error && !resp_is_error(reply, "BUSY")) {
            durable->info_blocked = true;
            durable->survey_at_ms = 0;
        }
        return;
    }
    int online = 0;
    for (const char *rest = reply->str; (rest = strstr(rest, ",state=online")); rest++) {
        online++;
    }
    durable->replicas = online > durable->replicas ? online : durable->replicas;
    durable->seen_ms = clock_boot_ms();
}

static void count_replicas(struct durable *durable)
{
    if (!durable->info_blocked) {
        link_send(durable->link, RESP_WORDS("INFO", "replication"), on_replication_info, durable);
    }
}

void durable_explain_wait(const redisReply *reply, struct error *error)
{
    bool blocked = resp_is_error(reply, "NOPERM") || resp_is_error(reply, "ERR unknown");
    error_set(error, blocked ? STATUS_FAILED_PRECONDITION : STATUS_UNAVAILABLE,
              "Redis refused WAIT: %s", reply->str ? reply->str : "no count came back");
}

/* Takes in WAIT's reply. False unless every replica has answered, and then writing stops. */
static bool settle(struct durable *durable, const redisReply *reply)
{
    if (reply->type != REDIS_REPLY_INTEGER) {
        durable_explain_wait(reply, &durable->shortfall);
        link_check_role(durable->link);
    } else if (reply->integer < durable->replicas) {
        error_set(&durable->shortfall, STATUS_UNAVAILABLE,
                  "only %lld of Redis's %d replicas answer", reply->integer, durable->replicas);
    } else {
        durable->replicas = (int)reply->integer;
        durable->short_since_ms = 0;
        return true;
    }
    if (durable->short_since_ms == 0) {
        durable->short_since_ms = clock_boot_ms();
        durable->survey_at_ms = 0;
        log_warning("durable writes are paused", LOG_TEXT("error", durable->shortfall.message));
    }
    return false;
}

static void await_replicas(struct durable *durable, link_reply *done)
{
    durable->awaited = durable->replicas;
    link_send_wait(durable->link, durable->replicas, durable->access->settings->timeout_ms / 2,
                   done, durable);
}

/* Whether this WAIT was sent before the last of the replicas had been counted, and missed it. */
static bool asked_too_few(const struct durable *durable, const redisReply *reply)
{
    return reply->type == REDIS_REPLY_INTEGER && reply->integer < durable->replicas &&
           durable->awaited < durable->replicas;
}

static void on_batch_done(redisReply *reply, const struct error *error, void *context)
{
    struct durable *durable = context;
    if (!error && asked_too_few(durable, reply)) {
        await_replicas(durable, on_batch_done);
        return;
    }
    if (!error && !settle(durable, reply)) {
        error = &durable->shortfall;
    }
    for (size_t i = 0; i < durable->held_count; i++) {
        struct operation *operation = durable->held[i];
        if (error) {
            operation_fail(operation, STATUS_UNKNOWN, error->message);
        } else {
            operation_succeed(operation, operation->kept, link_id(durable->link));
        }
    }
    durable->held_count = 0;
    become_idle(durable);
}

static void send_batch(struct durable *durable)
{
    struct operation *operation;
    for (int i = 0; i < MAX_BATCH && (operation = operation_dequeue(durable->waiting)); i++) {
        durable->send(operation);
    }
    count_replicas(durable);
    /* Even for no replicas: WAIT fails on a demoted primary, where a script that reads does not. */
    await_replicas(durable, on_batch_done);
}

static void on_surveyed(redisReply *reply, const struct error *error, void *context)
{
    struct durable *durable = context;
    if (!error && asked_too_few(durable, reply)) {
        durable->survey_at_ms = 0;
    } else if (!error && !settle(durable, reply) &&
               clock_boot_ms() - durable->short_since_ms >= PATIENCE_MS) {
        durable->forgiving = true;
        link_retire(durable->link, "replicas have been missing for a minute");
    }
    become_idle(durable);
}

static void on_census(redisReply *reply, const struct error *error, void *context)
{
    struct durable *durable = context;
    if (!error && reply->type == REDIS_REPLY_INTEGER && reply->integer > durable->replicas) {
        durable->replicas = (int)reply->integer;
    }
}

/* Keeps the count of replicas fresh between batches, and looks for those that are missing. */
static void survey(struct durable *durable)
{
    int64_t now_ms = clock_boot_ms();
    count_replicas(durable);
    /* Without INFO, the only way to count is to wait for more than there can be. That holds up
     * the calls behind it, so it is rare, and brief after the first. */
    if (durable->info_blocked && now_ms >= durable->census_at_ms) {
        int64_t timeout_ms = durable->census_at_ms == 0 ? durable->access->settings->timeout_ms / 4
                                                        : CENSUS_TIMEOUT_MS;
        link_send_wait(durable->link, INT16_MAX, timeout_ms, on_census, durable);
        durable->census_at_ms = now_ms + CENSUS_INTERVAL_MS;
    }
    await_replicas(durable, on_surveyed);
    durable->survey_at_ms =
        now_ms + (durable->short_since_ms != 0 ? SHORT_SURVEY_INTERVAL_MS : SURVEY_INTERVAL_MS);
}

static void on_log_settings(redisReply *reply, const struct error *error, void *context)
{
    struct durable *durable = context;
    if (!error) {
        durable->log_settings = reply;
        link_keep_reply(durable->link);
    }
}

static void on_memory_settings(redisReply *reply, const struct error *error, void *context)
{
    struct durable *durable = context;
    struct error fault;
    if (!error && resp_is_error(reply, "BUSY")) {
        operation_fail_all(durable->waiting, STATUS_UNAVAILABLE, reply->str);
    } else if (!error && !durability_check(durable->log_settings, reply, &fault)) {
        operation_fail_all(durable->waiting, fault.status, fault.message);
    } else if (!error) {
        durable->checked_until_ms = clock_boot_ms() + CHECK_LIFETIME_MS;
    }
    freeReplyObject(durable->log_settings);
    durable->log_settings = NULL;
    become_idle(durable);
}

static void check_settings(struct durable *durable)
{
    link_send(durable->link, RESP_WORDS("CONFIG", "GET", DURABILITY_LOG_SETTINGS), on_log_settings,
              durable);
    link_send(durable->link, RESP_WORDS("CONFIG", "GET", DURABILITY_MEMORY_SETTINGS),
              on_memory_settings, durable);
}

static void on_wake(evutil_socket_t fd, short events, void *context)
{
    (void)fd, (void)events;
    struct durable *durable = context;
    if (!link_is_usable(durable->link)) {
        return;
    }
    if (durable->short_since_ms != 0) {
        operation_fail_all(durable->waiting, durable->shortfall.status, durable->shortfall.message);
    }
    int64_t now_ms = clock_boot_ms();
    bool survey_due = now_ms >= durable->survey_at_ms;
    if (durable->busy || (!survey_due && TAILQ_EMPTY(durable->waiting))) {
        return;
    }
    durable->busy = true;
    if (survey_due) {
        survey(durable);
    } else if (now_ms >= durable->checked_until_ms) {
        check_settings(durable);
    } else {
        send_batch(durable);
    }
}

struct durable *durable_create(const struct access *access, const struct redis_witness *witness,
                               struct operation_queue *waiting,
                               void (*send)(struct operation *operation))
{
    struct durable *durable = memory_zeroed(sizeof *durable);
    durable->access = access;
    durable->witness = witness;
    durable->waiting = waiting;
    durable->send = send;
    durable->wake = memory_required(evtimer_new(access->base, on_wake, durable));
    durable->tick = memory_required(event_new(access->base, -1, EV_PERSIST, on_wake, durable));
    struct timeval interval = clock_timeval(SURVEY_INTERVAL_MS / 2);
    event_add(durable->tick, &interval);
    return durable;
}

void durable_destroy(struct durable *durable)
{
    if (durable) {
        event_free(durable->wake);
        event_free(durable->tick);
        free(durable);
    }
}

void durable_attach(struct durable *durable, struct link *link)
{
    durable->link = link;
    if (!link) {
        return;
    }
    bool trusted = strcmp(durable->access->settings->durability, "trust") == 0;
    durable->checked_until_ms = trusted ? INT64_MAX : 0;
    durable->survey_at_ms = durable->census_at_ms = 0;
    durable->info_blocked = false;
    if (durable->forgiving || !address_equal(&durable->address, link_address(link))) {
        forget_replicas(durable);
    }
    durable->address = *link_address(link);
    const struct redis_witness *witness = durable->witness;
    if (witness && witness->source) {
        link_send(link, RESP_WORDS("EVAL", witness->source, "1", witness->key), on_witness,
                  durable);
    }
    link_send(link, RESP_WORDS("INFO", "server"), on_server_info, durable);
}

/* Put off until the caller's callback returns, so that all that it submits shares one batch. */
void durable_wake(struct durable *durable)
{
    event_active(durable->wake, EV_TIMEOUT, 0);
}

void durable_hold(struct durable *durable, struct operation *operation)
{
    durable->held[durable->held_count++] = operation;
}
