#include "transport/http/refusal.h"

#include <stdlib.h>

#include <event2/buffer.h>

#include "base/memory.h"
#include "transport/http/answer.h"

static const struct refusal {
    int code;
    enum status status;
    const char *message;
} refusals[] = {
    {400, STATUS_INVALID_ARGUMENT,
     "this is not HTTP/1, or its request line and headers are over the limit of 32 KiB"},
    {413, STATUS_RESOURCE_EXHAUSTED, "the body is over the limit of 1 MiB"},
    {417, STATUS_INVALID_ARGUMENT, "Expect can only be 100-continue"},
    {501, STATUS_UNIMPLEMENTED, "no path takes this method; use GET or POST"},
};

static const struct refusal *refusal_in(struct evbuffer *output)
{
    char line[sizeof "HTTP/1.1 400"] = "";
    evbuffer_copyout(output, line, sizeof line - 1);
    long code = strtol(line + sizeof "HTTP/1.1", nullptr, 10);
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        if (refusals[i].code == code) {
            return &refusals[i];
        }
    }
    return nullptr;
}

void refusal_reword(struct evbuffer *output)
{
    /* A socket's bufferevent keeps the front of its output frozen between writes. */
    evbuffer_unfreeze(output, 1);
    const struct refusal *refusal = refusal_in(output);
    if (!refusal) {
        return;
    }
    struct error error;
    error_set(&error, refusal->status, "%s", refusal->message);
    struct answer answer = {.body = memory_required(evbuffer_new())};
    answer_error(&answer, &error);
    answer.code = refusal->code;
    answer.retry_after_seconds = 0;

    /* The output is never empty in between, so nothing takes our answer for another of evhttp's. */
    size_t line_bytes = evbuffer_get_length(output);
    answer_write_head(&answer, "close", output);
    evbuffer_add_buffer(output, answer.body);
    evbuffer_drain(output, line_bytes);
    evbuffer_freeze(output, 0);
    evbuffer_free(answer.body);
}
