/* The commands that are one RPC. Operands and options fill the request's fields by name. */
#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "failure.h"
#include "field.h"
#include "firn/v1/retries.pb-c.h"
#include "print.h"
#include "retries.h"
#include "values.h"
#include "wire/retry_limits.h"

static const ProtobufCFieldDescriptor *field_named(const ProtobufCMessage *message,
                                                   const char *name)
{
    return protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name);
}

static firn_status read_bytes(ProtobufCBinaryData *bytes, const char *text)
{
    static uint8_t input[LIMIT_RESPONSE_BYTES + 1];
    if (strcmp(text, "-") != 0) {
        *bytes = (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
        return FIRN_OK;
    }
    *bytes = (ProtobufCBinaryData){fread(input, 1, sizeof input, stdin), input};
    if (ferror(stdin)) {
        return FAIL(FIRN_INVALID_ARGUMENT, "cannot read standard input: %s", strerror(errno));
    }
    return bytes->len < sizeof input
               ? FIRN_OK
               : FAIL(FIRN_INVALID_ARGUMENT, "the response is over the limit of 256 KiB");
}

/* A numeric field takes `number`, and any other takes `text`. */
static firn_status set_field(ProtobufCMessage *request, const ProtobufCFieldDescriptor *field,
                             const char *text, int64_t number)
{
    void *value = field_value(request, field);
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
        *(uint32_t *)((char *)request + field->quantifier_offset) = field->id;
    }
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
        *(const char **)value = text;
        return FIRN_OK;
    case PROTOBUF_C_TYPE_BYTES:
        return read_bytes(value, text);
    case PROTOBUF_C_TYPE_INT64:
        *(int64_t *)value = number;
        return FIRN_OK;
    default:
        assert(field->type == PROTOBUF_C_TYPE_UINT32 || field->type == PROTOBUF_C_TYPE_BOOL);
        *(uint32_t *)value = (uint32_t)number;
        return number >= 1 && number <= UINT32_MAX
                   ? FIRN_OK
                   : FAIL(FIRN_INVALID_ARGUMENT, "%s is out of range for the %s", text,
                          field->name);
    }
}

static firn_status fill_request(ProtobufCMessage *request, const struct invocation *invocation,
                                char token[RETRIES_TOKEN_SIZE])
{
    const struct rpc *rpc = &invocation->command->rpc;
    const struct arguments *arguments = invocation->arguments;
    firn_status status = FIRN_OK;
    for (size_t i = 0; i < invocation->operand_count && !status; i++) {
        const ProtobufCFieldDescriptor *field = field_named(request, rpc->operand_fields[i]);
        const char *text = invocation->operands[i];
        int64_t number = 0;
        if (field->type == PROTOBUF_C_TYPE_INT64) {
            status = values_read_number(text, field->name, 0, INT64_MAX, &number);
        }
        status = status ? status : set_field(request, field, text, number);
    }
    for (size_t name = 0; name < OPTION_TOTAL && !status; name++) {
        if (arguments->texts[name] && option_rows[name].field) {
            status = set_field(request, field_named(request, option_rows[name].field),
                               arguments->texts[name], arguments->numbers[name]);
        }
    }
    if (!status && rpc->token_field) {
        char **value = field_value(request, field_named(request, rpc->token_field));
        status = retries_choose_id(value, *value, token);
    }
    return status;
}

/* For `if firn bucket take ...; then`: success means "go ahead". */
static int exit_code_of(ProtobufCMessage *response)
{
    const ProtobufCFieldDescriptor *field = field_named(response, "outcome");
    firn_outcome outcome = FIRN_NO_OUTCOME;
    if (!field) {
        return 0;
    }
    retries_read_outcome(*(char **)field_value(response, field), &outcome);
    bool yes = outcome == FIRN_ACQUIRED || outcome == FIRN_ALLOWED || outcome == FIRN_CREATED ||
               outcome == FIRN_APPLIED;
    return yes ? 0 : EXIT_NO;
}

/* It comes last and as it is, so that everything after the blank line is the response. */
static void print_stored_response(const ProtobufCMessage *response)
{
    if (response->descriptor == &firn__v1__begin_response__descriptor) {
        const ProtobufCBinaryData *stored = &((const Firn__V1__BeginResponse *)response)->response;
        if (stored->len > 0) {
            putchar('\n');
            fwrite(stored->data, 1, stored->len, stdout);
        }
    }
}

int remote_run(const struct invocation *invocation)
{
    const struct rpc *rpc = &invocation->command->rpc;
    ProtobufCMessage *request = malloc(rpc->request->sizeof_message);
    if (!request) {
        return print_failure(invocation, FAIL_NO_MEMORY());
    }
    protobuf_c_message_init(rpc->request, request);
    struct exchange exchange = {.method = rpc->method,
                                .request = request,
                                .response_type = rpc->response,
                                .impatient = rpc->token_field != nullptr,
                                .has_effect = rpc->has_effect};
    char token[RETRIES_TOKEN_SIZE];
    firn_status status = fill_request(request, invocation, token);
    status = status ? status : client_call(invocation->client, &exchange);
    free(request);
    if (status) {
        return print_failure(invocation, status);
    }
    print_message(invocation, exchange.response);
    if (!invocation->json) {
        print_stored_response(exchange.response);
    }
    int code = exit_code_of(exchange.response);
    envelope_free_response(exchange.response);
    return code;
}
