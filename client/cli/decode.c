/* firn decode: what IDs say, from operands or from lines of input. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "client.h"
#include "failure.h"
#include "firn/v1/ids.pb-c.h"
#include "print.h"
#include "wire/spelling.h"
#include "wire/text.h"

enum {
    LINE_BYTES = 1024
};

struct decoding {
    const struct invocation *invocation;
    bool printed_one;
    int exit_code;
};

static uint64_t field_bit(const char *name)
{
    return UINT64_C(1) << protobuf_c_message_descriptor_get_field_by_name(
                              &firn__v1__decode_response__descriptor, name)
                              ->id;
}

static void print_decoded(struct decoding *decoding, const char *id,
                          const Firn__V1__DecodeResponse *response)
{
    if (decoding->invocation->json) {
        print_json(&response->base, stdout);
        return;
    }
    uint64_t hidden = field_bit("has_snowflake") | (response->number ? 0 : field_bit("number"));
    if (!response->has_snowflake) {
        hidden |= field_bit("snowflake") | field_bit("unix_ms") | field_bit("datacenter") |
                  field_bit("worker") | field_bit("sequence");
    }
    struct text shown = text_trim(text_of(id));
    printf("%sid: %.*s\n", decoding->printed_one ? "\n" : "", (int)shown.size, shown.data);
    print_fields(&response->base, hidden);
    decoding->printed_one = true;
}

/* A bad ID is reported and passed over. False if the next would fail too. */
static bool decode_one(struct decoding *decoding, char *id)
{
    const struct invocation *invocation = decoding->invocation;
    const char *kind = invocation->arguments->texts[OPTION_KIND];
    Firn__V1__DecodeRequest request = FIRN__V1__DECODE_REQUEST__INIT;
    request.id = id;
    request.kind = (char *)(kind ? kind : "");
    request.find_instance = true;
    struct exchange exchange = {.method = "Ids.Decode",
                                .request = &request.base,
                                .response_type = &firn__v1__decode_response__descriptor};
    firn_status status = client_call(invocation->client, &exchange);
    if (status) {
        decoding->exit_code = print_failure(invocation, status);
        return decoding->exit_code == EXIT_USAGE;
    }
    print_decoded(decoding, id, exchange.response);
    envelope_free_response(exchange.response);
    return !ferror(stdout);
}

/* False at the end of the input. A line that does not fit is cut, and *size is still all of it. */
static bool read_line(char line[LINE_BYTES], size_t *size)
{
    int byte;
    for (*size = 0; (byte = getchar()) != EOF && byte != '\n'; ++*size) {
        line[MIN(*size, LINE_BYTES - 1)] = (char)byte;
    }
    line[MIN(*size, LINE_BYTES - 1)] = '\0';
    return byte != EOF || *size > 0;
}

static bool decode_lines(struct decoding *decoding)
{
    char line[LINE_BYTES];
    for (size_t number = 1, size; read_line(line, &size); number++) {
        char *id = line + text_bom_size(line);
        if (strlen(line) < size) {
            failure_record("line %zu %s", number,
                           strlen(line) < LINE_BYTES - 1 ? "holds a NUL byte: is it UTF-16?"
                                                         : "is too long for an ID");
            decoding->exit_code = print_failure(decoding->invocation, FIRN_INVALID_ARGUMENT);
        } else if (!spelling_is_word(id, "") && !decode_one(decoding, id)) {
            return false;
        }
    }
    if (ferror(stdin)) {
        failure_record("cannot read standard input: %s", strerror(errno));
        decoding->exit_code = print_failure(decoding->invocation, FIRN_INVALID_ARGUMENT);
    }
    return !ferror(stdin);
}

int decode_run(const struct invocation *invocation)
{
    struct decoding decoding = {.invocation = invocation};
    if (invocation->operand_count == 0 && isatty(STDIN_FILENO)) {
        return print_failure(invocation, FAIL(FIRN_INVALID_ARGUMENT,
                                              "decode needs an ID, or lines of them from a pipe"));
    }
    bool going = invocation->operand_count > 0 || decode_lines(&decoding);
    for (char **id = invocation->operands; *id && going; id++) {
        going = strcmp(*id, "-") == 0 ? decode_lines(&decoding) : decode_one(&decoding, *id);
    }
    return decoding.exit_code;
}
