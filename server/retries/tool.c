#include "retries/tool.h"

#include <string.h>

#include "base/memory.h"
#include "observe/metrics.h"
#include "redis/reply.h"

static struct series *errors_of(struct tool *tool, enum status status)
{
    if (!tool->errors[status]) {
        tool->errors[status] = metrics_series(METRIC_RETRY_ERRORS, tool->name, status_name(status));
    }
    return tool->errors[status];
}

/* An alert sees the first of these errors only if its series was already there, at zero. */
void tool_start(struct tool *tool)
{
    static const enum status from_redis[] = {STATUS_UNAVAILABLE, STATUS_UNKNOWN,
                                             STATUS_FAILED_PRECONDITION};
    for (size_t i = 0; i < COUNT_OF(from_redis); i++) {
        errors_of(tool, from_redis[i]);
    }
}

static char *append_escaped(char *end, struct text text)
{
    static const char digits[] = "0123456789ABCDEF";
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (c == '%' || c == ':' || c == '{' || c == '}') {
            *end++ = '%';
            *end++ = digits[c >> 4];
            c = digits[c & 15];
        }
        *end++ = c;
    }
    return end;
}

struct text tool_key(const struct job *job, struct text group, struct text id, bool tagged)
{
    const struct tool *tool = job->tool;
    size_t prefix_bytes = sizeof "firn:::{:}" + strlen(tool->namespace) + strlen(tool->name);
    char *key = arena_alloc(job->arena, prefix_bytes + 3 * (group.size + id.size));
    char *end = stpcpy(stpcpy(stpcpy(key, "firn:"), tool->namespace), ":");
    end = stpcpy(stpcpy(end, tool->name), tagged ? ":{" : ":");
    end = stpcpy(append_escaped(end, group), ":");
    end = stpcpy(append_escaped(end, id), tagged ? "}" : "");
    return (struct text){key, (size_t)(end - key)};
}

void tool_fail(struct job *job, const struct error *error)
{
    series_add(errors_of(job->tool, error->status), 1);
    job->done(job, error);
}

static void on_result(const struct redis_result *result, void *context)
{
    struct job *job = context;
    struct error error;
    if (!result->reply) {
        tool_fail(job, result->error);
    } else if (!job->tool->read_reply(job, result->reply, &error)) {
        tool_fail(job, &error);
    } else {
        job->done(job, nullptr);
    }
}

void tool_run(struct job *job, const struct words *words, size_t key_count)
{
    const struct tool *tool = job->tool;
    struct redis_request request = words_request(words, tool->script, key_count, job->deadline_ms);
    redis_eval(tool->redis, &request, on_result, job);
}

size_t tool_verdict(const redisReply *reply, const char *const *names, size_t count)
{
    const char *verdict = reply_string(reply, 0);
    size_t i = 0;
    while (i < count && strcmp(verdict, names[i]) != 0) {
        i++;
    }
    return i;
}

bool tool_surprised(const redisReply *reply, struct error *error)
{
    return error_set(error, STATUS_INTERNAL, "Redis gave the unexpected answer \"%.64s\"",
                     reply_string(reply, 0));
}
