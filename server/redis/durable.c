#include "redis/durable.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <event2/event.h>

#include "base/clock.h"
#include "base/memory.h"
#include "observe/log.h"
#include "redis/durability.h"
#include "redis/refusal.h"
#include "redis/reply.h"
#include "redis/roll.h"

enum {
    MAX_BATCH = 1024,
    CHECK_LIFETIME_MS = 1000,
    SURVEY_INTERVAL_MS = 1000,
    SHORT_SURVEY_INTERVAL_MS = 100,
    CENSUS_INTERVAL_MS = 10000,
    CENSUS_TIMEOUT_MS = 50,
    WATCH_GAP_MS = 3000,
};

static const char roll_script[] = {
#embed "replicas.lua" suffix(, )
#embed "roll.lua" suffix(, 0)
};

struct durable {
    const struct access *access;
    const struct redis_witness *witness;
    struct operation_queue *waiting;
    void (*send)(struct operation *operation);
    struct event *wake, *tick;

    /* The link, and what is known only for as long as it lasts. */
    struct link *link;
    bool busy; /* with the witness, a check, a survey or a batch */
    bool witness_due;
    int64_t checked_until_ms, survey_at_ms, census_at_ms;
    redisReply *log_settings;
    struct operation *held[MAX_BATCH];
    size_t held_count;
    int awaited;        /* by the next WAIT, or the one under way */
    redisReply *waited; /* its reply, until the roll has been called */

    /* The primary, which may outlast a link. */
    struct address address;
    bool info_blocked;
    struct roll roll;
    redisReply *testimony; /* the witness's roll, until it has joined ours */
    bool forgiving;        /* once the primary has been found again */
    struct error pause;    /* why nothing is written; STATUS_OK while all is well */
};

static void become_idle(struct durable *durable)
{
    durable->busy = false;
    durable_wake(durable);
}

/* Keeps `reply`, or nothing, in `place`. */
static void keep(struct durable *durable, redisReply **place, redisReply *reply)
{
    freeReplyObject(*place);
    *place = reply;
    if (reply) {
        link_keep_reply(durable->link);
    }
}

static void on_witness(redisReply *reply, const struct error *error, void *context)
{
    struct durable *durable = context;
    durable->busy = false;
    if (error) {
        return;
    }
    if (reply->type == REDIS_REPLY_ERROR) {
        struct error refusal;
        enum remedy remedy = refusal_read(reply->str, &refusal);
        /* The witness of another shard knows nothing of this one. Any other is asked again. */
        if (remedy != REMEDY_MOVED && remedy != REMEDY_ASK) {
            operation_fail_all(durable->waiting, refusal.status, refusal.message);
            return;
        }
    }
    keep(durable, &durable->testimony, reply->type == REDIS_REPLY_STRING ? reply : nullptr);
    durable->witness_due = false;
    durable_wake(durable);
}

static int64_t max_gap_ms(const struct durable *durable)
{
    return durable->access->settings->timeout_ms + WATCH_GAP_MS;
}

/* If the primary took long to find again, a replica may have come back and been promoted. */
static bool may_forgive(const struct durable *durable)
{
    return durable->forgiving &&
           roll_is_watched(&durable->roll, clock_boot_ms(), max_gap_ms(durable));
}

static void on_waited(redisReply *reply, const struct error *, void *context)
{
    struct durable *durable = context;
    keep(durable, &durable->waited, reply);
}

/* Sends WAIT, and then calls the roll, whose reply goes to `done`. Even for no replicas: WAIT fails
 * on a demoted primary, where a script that reads does not. */
static void await_replicas(struct durable *durable, link_reply *done)
{
    const struct roll *roll = &durable->roll;
    int64_t timeout_ms = durable->access->settings->timeout_ms;
    char age[24], remaining[16];
    /* The most that it can be on arrival, after one slow reply and one slow request. */
    snprintf(age, sizeof age, "%" PRId64, clock_boot_ms() - roll->counted_ms + 2 * timeout_ms);
    snprintf(remaining, sizeof remaining, "%d", roll->acknowledged);
    link_send_wait(durable->link, durable->awaited, timeout_ms / 2, on_waited, durable);
    link_send(durable->link,
              RESP_WORDS("EVAL", roll_script, "0", roll->text ? roll->text : "", age,
                         durable->testimony ? durable->testimony->str : "",
                         may_forgive(durable) ? remaining : ""),
              done, durable);
}

static void take_roll(struct durable *durable, const redisReply *reply)
{
    bool info_blocked = reply_size(reply) == 0;
    if (!info_blocked) {
        roll_set(&durable->roll, (int)reply_integer(reply, 0), reply_string(reply, 1),
                 clock_boot_ms());
    } else if (!durable->info_blocked) {
        durable->survey_at_ms = 0;
    }
    durable->info_blocked = info_blocked;
    durable->forgiving = false;
    keep(durable, &durable->testimony, nullptr);
}

enum verdict {
    ALL_ANSWERED,
    ASKED_TOO_FEW, /* WAIT returned early, because the roll had more on it than was known */
    FELL_SHORT,
    NO_ANSWER,
};

/* Takes in the two replies to await_replicas. */
static enum verdict judge(struct durable *durable, const redisReply *called)
{
    struct roll *roll = &durable->roll;
    if (durable->waited->type != REDIS_REPLY_INTEGER) {
        refusal_read_wait(durable->waited->str, &durable->pause);
        link_check_role(durable->link);
        return NO_ANSWER;
    }
    if (called->type == REDIS_REPLY_ERROR) {
        refusal_read(called->str, &durable->pause);
        return NO_ANSWER;
    }
    take_roll(durable, called);
    int acknowledged = (int)durable->waited->integer, awaited = durable->awaited;
    durable->awaited = MAX(roll->size, acknowledged);
    if (acknowledged < roll->size && awaited < roll->size) {
        return ASKED_TOO_FEW;
    }
    if (roll_count(roll, acknowledged, clock_boot_ms(), max_gap_ms(durable))) {
        durable->pause.status = STATUS_OK;
        return ALL_ANSWERED;
    }
    error_set(&durable->pause, STATUS_UNAVAILABLE, "only %d of Redis's %d replicas answer",
              acknowledged, roll->size);
    return FELL_SHORT;
}

static enum verdict settle(struct durable *durable, const redisReply *called)
{
    bool was_paused = durable->pause.status != STATUS_OK;
    enum verdict verdict = judge(durable, called);
    if (durable->pause.status != STATUS_OK && !was_paused) {
        durable->survey_at_ms = 0;
        log_warning("durable writes are paused", LOG_TEXT("error", durable->pause.message));
    }
    return verdict;
}

static void on_batch_done(redisReply *reply, const struct error *error, void *context)
{
    struct durable *durable = context;
    enum verdict verdict = error ? NO_ANSWER : settle(durable, reply);
    if (verdict == ASKED_TOO_FEW) {
        await_replicas(durable, on_batch_done);
        return;
    }
    for (size_t i = 0; i < durable->held_count; i++) {
        struct operation *operation = durable->held[i];
        if (verdict == ALL_ANSWERED) {
            operation_succeed(operation, operation->kept, link_id(durable->link));
        } else {
            operation_fail(operation, STATUS_UNKNOWN, (error ? error : &durable->pause)->message);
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
    await_replicas(durable, on_batch_done);
}

static void on_surveyed(redisReply *reply, const struct error *error, void *context)
{
    struct durable *durable = context;
    enum verdict verdict = error ? NO_ANSWER : settle(durable, reply);
    if (verdict == ASKED_TOO_FEW) {
        durable->survey_at_ms = 0;
    } else if (verdict == FELL_SHORT && roll_is_overdue(&durable->roll)) {
        durable->forgiving = true;
        durable->roll.falling_short = false; /* any that Redis still lists get another minute */
        link_retire(durable->link, "replicas have been missing for a minute");
    }
    become_idle(durable);
}

static void on_census(redisReply *reply, const struct error *error, void *context)
{
    struct durable *durable = context;
    if (!error && reply->type == REDIS_REPLY_INTEGER) {
        durable->roll.size = MAX(durable->roll.size, (int)reply->integer);
    }
}

/* Keeps the roll fresh between batches, and looks for those that are missing. */
static void survey(struct durable *durable)
{
    int64_t now_ms = clock_boot_ms();
    /* Without INFO, the only way to count is to wait for more than there can be. That holds up
     * the calls behind it, so it is rare, and brief after the first. */
    if (durable->info_blocked && now_ms >= durable->census_at_ms) {
        int64_t timeout_ms = durable->census_at_ms == 0 ? durable->access->settings->timeout_ms / 4
                                                        : CENSUS_TIMEOUT_MS;
        link_send_wait(durable->link, INT16_MAX, timeout_ms, on_census, durable);
        durable->census_at_ms = now_ms + CENSUS_INTERVAL_MS;
    }
    await_replicas(durable, on_surveyed);
    bool paused = durable->pause.status != STATUS_OK;
    durable->survey_at_ms = now_ms + (paused ? SHORT_SURVEY_INTERVAL_MS : SURVEY_INTERVAL_MS);
}

static void on_log_settings(redisReply *reply, const struct error *, void *context)
{
    struct durable *durable = context;
    keep(durable, &durable->log_settings, reply);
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
    become_idle(durable);
}

static void check_settings(struct durable *durable)
{
    link_send(durable->link, RESP_WORDS("CONFIG", "GET", DURABILITY_LOG_SETTINGS), on_log_settings,
              durable);
    link_send(durable->link, RESP_WORDS("CONFIG", "GET", DURABILITY_MEMORY_SETTINGS),
              on_memory_settings, durable);
}

static void on_wake(evutil_socket_t, short, void *context)
{
    struct durable *durable = context;
    if (!link_is_usable(durable->link)) {
        return;
    }
    if (durable->pause.status != STATUS_OK) {
        operation_fail_all(durable->waiting, durable->pause.status, durable->pause.message);
    }
    int64_t now_ms = clock_boot_ms();
    bool survey_due = now_ms >= durable->survey_at_ms;
    if (durable->busy || (!survey_due && TAILQ_EMPTY(durable->waiting))) {
        return;
    }
    durable->busy = true;
    if (durable->witness_due) {
        link_send(durable->link, RESP_WORDS("HGET", durable->witness->key, durable->witness->field),
                  on_witness, durable);
    } else if (survey_due) {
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
        freeReplyObject(durable->log_settings);
        freeReplyObject(durable->waited);
        freeReplyObject(durable->testimony);
        roll_clear(&durable->roll);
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
    durable->witness_due = durable->witness->key != nullptr;
    durable->awaited = 0; /* until the roll has shown which server this is */
    /* Without INFO, only its address can show that. */
    if (durable->info_blocked &&
        (may_forgive(durable) || !address_equal(&durable->address, link_address(link)))) {
        roll_clear(&durable->roll);
    }
    durable->address = *link_address(link);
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
