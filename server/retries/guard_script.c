#include "retries/guard_script.h"

#include "redis/reply.h"
#include "redis/words.h"

enum {
    WORDS_PER_OPERATION = 6
};

enum answer_index {
    AT_ATTEMPT = 1,
    AT_CLAIM,
    AT_TIME_TO_LIVE,
    AT_FINGERPRINT,
    AT_SIZE,
    AT_RESPONSE
};

const char *const guard_verdict_names[] = {
    [VERDICT_ACQUIRED] = "acquired",
    [VERDICT_REPLAY] = "replay",
    [VERDICT_IN_PROGRESS] = "in_progress",
    [VERDICT_CONFLICT] = "conflict",
    [VERDICT_ABANDONED] = "abandoned",
    [VERDICT_COMPLETED] = "completed",
    [VERDICT_ABORTED] = "aborted",
    [VERDICT_EXTENDED] = "extended",
    [VERDICT_DEFERRED] = "deferred",
    [VERDICT_MISSING] = "missing",
    [VERDICT_NOT_OWNER] = "not owner",
    [VERDICT_WAS_ABORTED] = "was aborted",
    [VERDICT_WAS_COMPLETED] = "was completed",
    [VERDICT_OTHER_RESPONSE] = "other response",
    [VERDICT_TOO_LARGE] = "too large",
    [VERDICT_UNREADABLE] = "unreadable",
};

static const char *const actions[] = {
    [GUARD_BEGIN] = "begin",   [GUARD_COMPLETE] = "complete", [GUARD_ABORT] = "abort",
    [GUARD_EXTEND] = "extend", [GUARD_INSPECT] = "inspect",
};

struct redis_request guard_script_request(struct guard_operation *const *operations, size_t count,
                                          int64_t room_bytes)
{
    static const char script[] = {
#embed "guard.lua" suffix(, 0)
    };
    const struct job *job = &operations[0]->job;
    struct words words = words_in(job->arena, count * WORDS_PER_OPERATION + 2);
    for (size_t i = 0; i < count; i++) {
        words_add_text(&words, operations[i]->key);
    }
    words_add_number(&words, operations[0]->max_replay_bytes);
    words_add_number(&words, room_bytes);
    for (size_t i = 0; i < count; i++) {
        const struct guard_operation *operation = operations[i];
        bool begins = operation->action == GUARD_BEGIN;
        words_add(&words, operation->takeover ? "takeover" : actions[operation->action]);
        words_add_text(&words, operation->owner);
        words_add_number(&words, operation->retention_ms);
        words_add_number(&words, operation->claim_ms.value + operation->retention_ms);
        words_add_text(&words, begins ? operation->fingerprint : operation->response);
    }
    return words_request(&words, script, count, job->deadline_ms);
}

enum guard_verdict guard_script_read(const redisReply *reply, size_t index,
                                     struct guard_operation *operation, struct replay *stored)
{
    struct guard_answer *answer = &operation->answer;
    *stored = (struct replay){reply_text(reply, index), operation->response};
    if (reply_integer(reply, index) == 1) {
        *answer = (struct guard_answer){.attempt = 1, .claim_ms = operation->claim_ms.value};
        return VERDICT_ACQUIRED;
    }
    if (stored->fingerprint.size > 0) {
        *answer = (struct guard_answer){.expires_in_ms = operation->retention_ms};
        return VERDICT_COMPLETED;
    }
    const redisReply *table = reply_element(reply, index);
    *answer = (struct guard_answer){
        .attempt = reply_integer(table, AT_ATTEMPT),
        .claim_ms = reply_integer(table, AT_CLAIM),
        .expires_in_ms = reply_integer(table, AT_TIME_TO_LIVE),
        .response_bytes = reply_integer(table, AT_SIZE),
    };
    stored->fingerprint = reply_text(table, AT_FINGERPRINT);
    if (operation->action == GUARD_BEGIN) {
        stored->response = reply_text(table, AT_RESPONSE);
    }
    return (enum guard_verdict)tool_verdict(table, guard_verdict_names, VERDICT_UNREADABLE);
}
