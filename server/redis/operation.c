#include "redis/operation.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <event2/event.h>
#include <openssl/sha.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/memory.h"
#include "observe/metrics.h"

enum {
    MAX_RESENDS = 32
};

void operations_init(struct operations *operations, struct event_base *base, const char *label)
{
    static const char *const kinds[STATUS_COUNT] = {
        [STATUS_UNAVAILABLE] = "unavailable",
        [STATUS_FAILED_PRECONDITION] = "misconfigured",
        [STATUS_UNKNOWN] = "outcome_unknown",
        [STATUS_INTERNAL] = "script",
    };
    *operations = (struct operations){
        .base = base,
        .label = label,
        .duration = metrics_series(METRIC_REDIS_DURATION, label),
        .breaker = metrics_series(METRIC_REDIS_BREAKER_OPEN, label),
    };
    for (int status = 0; status < STATUS_COUNT; status++) {
        if (kinds[status]) {
            operations->errors[status] = metrics_series(METRIC_REDIS_ERRORS, label, kinds[status]);
        }
    }
}

static void leave_queue(struct operation *operation)
{
    TAILQ_REMOVE(operation->queue, operation, in_queue);
    operation->queue = nullptr;
}

static void destroy(struct operation *operation)
{
    LIST_REMOVE(operation, in_all);
    operation->owner->held_bytes -= sizeof *operation + operation->command.size;
    redisFreeCommand((char *)operation->command.data);
    freeReplyObject(operation->kept);
    free(operation->failure);
    event_del(operation->timer);
    free(operation);
}

static void report_failure(struct operation *operation, const struct error *error)
{
    redis_done *done = operation->done;
    operation->done = nullptr;
    if (done) {
        series_add(operation->owner->errors[error->status], 1);
        done(&(struct redis_result){.error = error}, operation->context);
    }
}

static void on_timer(evutil_socket_t, short, void *context)
{
    static const struct error unsent = {STATUS_UNAVAILABLE,
                                        "Redis was not ready in time; nothing was sent"};
    static const struct error unanswered = {STATUS_UNKNOWN,
                                            "Redis did not answer in time; the outcome is unknown"};
    struct operation *operation = context;
    if (operation->failure) {
        report_failure(operation, operation->failure);
        destroy(operation);
    } else if (operation->queue) {
        leave_queue(operation);
        report_failure(operation, &unsent);
        destroy(operation);
    } else {
        report_failure(operation, &unanswered);
    }
}

void operations_finish(struct operations *operations)
{
    /* A callback may start another, which then fails too. */
    for (struct operation *operation; (operation = LIST_FIRST(&operations->all));) {
        assert(
            operation->failure); // NOLINT(clang-analyzer-unix.Malloc): LIST_REMOVE moves the head
        on_timer(-1, 0, operation);
    }
}

struct operation *operation_create(struct operations *operations, int64_t timeout_ms,
                                   redis_done *done, void *context)
{
    struct operation *operation =
        memory_resize(nullptr, sizeof *operation + event_get_struct_event_size());
    *operation = (struct operation){
        .owner = operations,
        .done = done,
        .context = context,
        .started_us = clock_boot_us(),
        .timer = (struct event *)(operation + 1),
    };
    struct timeval timeout = clock_timeval(timeout_ms);
    evtimer_assign(operation->timer, operations->base, on_timer, operation);
    event_add(operation->timer, &timeout);
    LIST_INSERT_HEAD(&operations->all, operation, in_all);
    operations->held_bytes += sizeof *operation;
    return operation;
}

static size_t find_script(struct operations *operations, const char *script)
{
    size_t index = 0;
    while (operations->scripts[index].script && operations->scripts[index].script != script) {
        index++;
        assert(index < OPERATION_MAX_SCRIPTS);
    }
    if (!operations->scripts[index].script) {
        operations->scripts[index].script = script;
        unsigned char digest[SHA_DIGEST_LENGTH];
        SHA1((const unsigned char *)script, strlen(script), digest);
        for (size_t i = 0; i < sizeof digest; i++) {
            snprintf(operations->scripts[index].sha1 + 2 * i, 3, "%02x", digest[i]);
        }
    }
    return index;
}

void operation_set_script(struct operation *operation, const struct redis_request *request)
{
    size_t index = find_script(operation->owner, request->script);
    operation->script = request->script;
    operation->script_bit = UINT64_C(1) << index;

    char key_count[24];
    snprintf(key_count, sizeof key_count, "%zu", request->key_count);
    const char *head[] = {"EVALSHA", operation->owner->scripts[index].sha1, key_count};
    size_t count = COUNT_OF(head) + request->word_count;

    alignas(max_align_t) char room[1024];
    struct arena arena = arena_over(room, sizeof room);
    const char **words = arena_alloc(&arena, count * sizeof *words);
    size_t *sizes = arena_alloc(&arena, count * sizeof *sizes);
    for (size_t i = 0; i < count; i++) {
        struct text word =
            i < COUNT_OF(head) ? text_of(head[i]) : request->words[i - COUNT_OF(head)];
        words[i] = word.data ? word.data : "";
        sizes[i] = word.size;
    }
    char *command = nullptr;
    long long size = redisFormatCommandArgv(&command, (int)count, words, sizes);
    operation->command = (struct text){memory_required(command), (size_t)size};
    operation->owner->held_bytes += operation->command.size;
    arena_release(&arena);
}

void operation_enqueue(struct operation *operation, struct operation_queue *queue)
{
    operation->queue = queue;
    TAILQ_INSERT_TAIL(queue, operation, in_queue);
}

struct operation *operation_dequeue(struct operation_queue *queue)
{
    struct operation *operation = TAILQ_FIRST(queue);
    if (operation) {
        leave_queue(operation);
    }
    return operation;
}

void operation_succeed(struct operation *operation, const redisReply *reply, uint64_t connection)
{
    if (operation->script) {
        series_observe_us(operation->owner->duration, clock_boot_us() - operation->started_us);
    }
    if (operation->done) {
        operation->done(&(struct redis_result){.reply = reply, .connection = connection},
                        operation->context);
    }
    destroy(operation);
}

void operation_fail(struct operation *operation, enum status status, const char *message)
{
    operation->failure = memory_resize(nullptr, sizeof *operation->failure);
    error_set(operation->failure, status, "%s", message);
    event_add(operation->timer, &(struct timeval){});
}

void operation_fail_all(struct operation_queue *queue, enum status status, const char *message)
{
    for (struct operation *operation; (operation = operation_dequeue(queue));) {
        operation_fail(operation, status, message);
    }
}

bool operation_may_resend(struct operation *operation, const redisReply *refusal)
{
    if (operation->done && operation->resends++ < MAX_RESENDS) {
        return true;
    }
    struct error error;
    error_set(&error, STATUS_UNAVAILABLE, "Redis keeps refusing: %s", refusal->str);
    operation_fail(operation, error.status, error.message);
    return false;
}
