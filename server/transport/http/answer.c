#include "transport/http/answer.h"

#include <assert.h>
#include <string.h>
#include <time.h>

#include <event2/buffer.h>
#include <event2/http.h>
#include <jansson.h>

#include "base/memory.h"
#include "wire/decimal.h"
#include "wire/json_write.h"
#include "wire/limits.h"

static const int code_of_status[STATUS_COUNT] = {
    [STATUS_OK] = 200,
    [STATUS_CANCELLED] = 503,
    [STATUS_UNKNOWN] = 504, /* Redis did not answer */
    [STATUS_INVALID_ARGUMENT] = 400,
    [STATUS_DEADLINE_EXCEEDED] = 504,
    [STATUS_NOT_FOUND] = 404,
    [STATUS_ALREADY_EXISTS] = 409,
    [STATUS_PERMISSION_DENIED] = 403,
    [STATUS_RESOURCE_EXHAUSTED] = 429,
    [STATUS_FAILED_PRECONDITION] = 400,
    [STATUS_ABORTED] = 409,
    [STATUS_OUT_OF_RANGE] = 400,
    [STATUS_UNIMPLEMENTED] = 501,
    [STATUS_INTERNAL] = 500,
    [STATUS_UNAVAILABLE] = 503,
    [STATUS_DATA_LOSS] = 500,
    [STATUS_UNAUTHENTICATED] = 401,
};

/* Any other outcome is 200. */
static const struct outcome {
    const char *name;
    int code;
    bool has_retry_after;
} outcomes[] = {
    {"acquired", 201, false}, {"created", 201, false},   {"in_progress", 202, true},
    {"conflict", 409, false}, {"abandoned", 409, false}, {"exists", 409, false},
    {"denied", 429, true},
};

static const struct {
    int code;
    const char *line;
} status_lines[] = {
    {200, "200 OK"},
    {201, "201 Created"},
    {202, "202 Accepted"},
    {400, "400 Bad Request"},
    {401, "401 Unauthorized"},
    {403, "403 Forbidden"},
    {404, "404 Not Found"},
    {405, "405 Method Not Allowed"},
    {409, "409 Conflict"},
    {413, "413 Content Too Large"},
    {417, "417 Expectation Failed"},
    {429, "429 Too Many Requests"},
    {500, "500 Internal Server Error"},
    {501, "501 Not Implemented"},
    {503, "503 Service Unavailable"},
    {504, "504 Gateway Timeout"},
};

static const void *value_of(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    return (const char *)message + field->offset;
}

static int64_t retry_after_seconds(const ProtobufCMessage *message)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(message->descriptor, "retry_after_ms");
    const void *value = value_of(message, field);
    int64_t wait_ms =
        field->type == PROTOBUF_C_TYPE_UINT32 ? *(const uint32_t *)value : *(const int64_t *)value;
    return (wait_ms + 999) / 1000;
}

static const struct outcome *outcome_of(const ProtobufCMessage *message)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(message->descriptor, "outcome");
    for (size_t i = 0; field && i < COUNT_OF(outcomes); i++) {
        if (strcmp(*(const char *const *)value_of(message, field), outcomes[i].name) == 0) {
            return &outcomes[i];
        }
    }
    return nullptr;
}

static void append(void *body, struct text piece)
{
    evbuffer_add(body, piece.data, piece.size);
}

void answer_message(struct answer *answer, const ProtobufCMessage *message)
{
    json_write(message, append, answer->body);
    evbuffer_add(answer->body, "\n", 1);

    const struct outcome *outcome = outcome_of(message);
    answer->code = outcome ? outcome->code : HTTP_OK;
    answer->content_type = "application/json";
    if (outcome && outcome->has_retry_after) {
        answer->retry_after_seconds = retry_after_seconds(message);
    }
}

void answer_lines(struct answer *answer, const ProtobufCMessage *message)
{
    const ProtobufCFieldDescriptor *field = &message->descriptor->fields[0];
    size_t count = *(const size_t *)((const char *)message + field->quantifier_offset);
    const void *list = *(const void *const *)value_of(message, field);

    char lines[32000];
    char *end = lines;
    for (size_t i = 0; i < count; i++) {
        if (field->type == PROTOBUF_C_TYPE_STRING) {
            struct text id = text_of(((const char *const *)list)[i]);
            assert(id.size <= LIMIT_TEXT_ID_BYTES);
            end = mempcpy(end, id.data, id.size);
        } else {
            end = decimal_write_signed(end, ((const int64_t *)list)[i]);
        }
        *end++ = '\n';
        if (i + 1 == count || lines + sizeof lines - end <= LIMIT_TEXT_ID_BYTES) {
            evbuffer_add(answer->body, lines, (size_t)(end - lines));
            end = lines;
        }
    }
    answer->code = HTTP_OK;
    answer->content_type = "text/plain; charset=utf-8";
    answer->headers = "X-Content-Type-Options: nosniff\r\n";
}

static int append_dump(const char *data, size_t size, void *body)
{
    return evbuffer_add(body, data, size);
}

void answer_error(struct answer *answer, const struct error *error)
{
    struct evbuffer *body = answer->body;
    evbuffer_drain(body, evbuffer_get_length(body));
    json_t *json = memory_required(json_pack(
        "{s:{s:s,s:s}}", "error", "status", status_name(error->status), "message", error->message));
    json_dump_callback(json, append_dump, body, JSON_COMPACT);
    json_decref(json);
    evbuffer_add(body, "\n", 1);

    int code = code_of_status[error->status];
    *answer = (struct answer){
        .code = code,
        .content_type = "application/json",
        .headers = code == 401 ? "WWW-Authenticate: Bearer realm=\"firn\"\r\n" : nullptr,
        .retry_after_seconds = code == 429 || code == 503,
        .body = body,
    };
}

void answer_wrong_method(struct answer *answer, const char *allow)
{
    struct error error;
    struct text methods = text_trim(text_of(strchr(allow, ' ')));
    error_set(&error, STATUS_UNIMPLEMENTED, "this path takes only these methods: %.*s",
              (int)methods.size, methods.data);
    answer_error(answer, &error);
    answer->code = HTTP_BADMETHOD;
    answer->headers = allow;
}

static const char *status_line(int code)
{
    size_t i = 0;
    while (status_lines[i].code != code) {
        i++;
        assert(i < COUNT_OF(status_lines));
    }
    return status_lines[i].line;
}

static const char *current_date()
{
    static time_t second;
    static char date[64];
    time_t now = time(nullptr);
    if (now != second) {
        struct tm parts;
        strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&now, &parts));
        second = now;
    }
    return date;
}

static inline char *put(char *end, const char *text)
{
    return mempcpy(end, text, strlen(text));
}

void answer_write_head(const struct answer *answer, const char *connection, struct evbuffer *out)
{
    char head[1024];
    const char *headers = answer->headers ? answer->headers : "";
    assert(strlen(answer->content_type) + strlen(headers) < sizeof head / 2);

    char *end = put(put(head, "HTTP/1.1 "), status_line(answer->code));
    end = put(put(end, "\r\nDate: "), current_date());
    /* A cache that replayed an answer would repeat its IDs. */
    end = put(end, "\r\nCache-Control: no-store");
    end = put(put(end, "\r\nContent-Type: "), answer->content_type);
    end = put(end, "\r\nContent-Length: ");
    end = decimal_write_signed(end, (int64_t)evbuffer_get_length(answer->body));
    if (answer->retry_after_seconds > 0) {
        end = decimal_write_signed(put(end, "\r\nRetry-After: "), answer->retry_after_seconds);
    }
    if (connection) {
        end = put(put(end, "\r\nConnection: "), connection);
    }
    end = put(put(put(end, "\r\n"), headers), "\r\n");
    evbuffer_add(out, head, (size_t)(end - head));
}
