#include "transport/http/answer.h"

#include <assert.h>
#include <string.h>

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
    [STATUS_UNKNOWN] = 500,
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

void answer_header(struct evhttp_request *request, const char *name, const char *value)
{
    evhttp_add_header(evhttp_request_get_output_headers(request), name, value);
}

const char *answer_phrase(int code)
{
    return code == 429 ? "Too Many Requests" : NULL;
}

static const void *value_of(const ProtobufCMessage *message, const ProtobufCFieldDescriptor *field)
{
    return (const char *)message + field->offset;
}

static void add_retry_after(struct evhttp_request *request, const ProtobufCMessage *message)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(message->descriptor, "retry_after_ms");
    const void *value = value_of(message, field);
    int64_t wait_ms =
        field->type == PROTOBUF_C_TYPE_UINT32 ? *(const uint32_t *)value : *(const int64_t *)value;
    char seconds[DECIMAL_MAX_WIDTH + 1];
    *decimal_write_signed(seconds, (wait_ms + 999) / 1000) = '\0';
    answer_header(request, "Retry-After", seconds);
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
    return NULL;
}

static void append(void *body, struct text piece)
{
    evbuffer_add(body, piece.data, piece.size);
}

int answer_message(struct evhttp_request *request, const ProtobufCMessage *message)
{
    struct evbuffer *body = evhttp_request_get_output_buffer(request);
    answer_header(request, "Content-Type", "application/json");
    json_write(message, append, body);
    evbuffer_add(body, "\n", 1);

    const struct outcome *outcome = outcome_of(message);
    if (outcome && outcome->has_retry_after) {
        add_retry_after(request, message);
    }
    return outcome ? outcome->code : HTTP_OK;
}

int answer_lines(struct evhttp_request *request, const ProtobufCMessage *message)
{
    const ProtobufCFieldDescriptor *field = &message->descriptor->fields[0];
    size_t count = *(const size_t *)((const char *)message + field->quantifier_offset);
    const void *list = *(const void *const *)value_of(message, field);
    struct evbuffer *body = evhttp_request_get_output_buffer(request);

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
            evbuffer_add(body, lines, (size_t)(end - lines));
            end = lines;
        }
    }
    answer_header(request, "Content-Type", "text/plain; charset=utf-8");
    answer_header(request, "X-Content-Type-Options", "nosniff");
    return HTTP_OK;
}

static int append_dump(const char *data, size_t size, void *body)
{
    return evbuffer_add(body, data, size);
}

int answer_error(struct evhttp_request *request, const struct error *error)
{
    struct evbuffer *body = evhttp_request_get_output_buffer(request);
    evbuffer_drain(body, evbuffer_get_length(body));
    evhttp_clear_headers(evhttp_request_get_output_headers(request));

    json_t *json = memory_required(json_pack(
        "{s:{s:s,s:s}}", "error", "status", status_name(error->status), "message", error->message));
    json_dump_callback(json, append_dump, body, JSON_COMPACT);
    json_decref(json);
    evbuffer_add(body, "\n", 1);

    int code = code_of_status[error->status];
    answer_header(request, "Content-Type", "application/json");
    if (code == 401) {
        answer_header(request, "WWW-Authenticate", "Bearer realm=\"firn\"");
    } else if (code == 429 || code == 503) {
        answer_header(request, "Retry-After", "1");
    }
    return code;
}

int answer_wrong_method(struct evhttp_request *request, const char *allowed)
{
    struct error error;
    error_set(&error, STATUS_UNIMPLEMENTED, "this path takes only these methods: %s", allowed);
    answer_error(request, &error);
    answer_header(request, "Allow", allowed);
    return HTTP_BADMETHOD;
}
