/* A command of firn, and what it exits with. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "arguments.h"

enum {
    EXIT_OTHER = 1,
    EXIT_USAGE = 2,
    EXIT_UNAVAILABLE = 3,
    EXIT_NOT_FOUND = 4,
    EXIT_NOT_ALLOWED = 5,
    EXIT_REFUSED = 6, /* by the state of things: a Redis that is not durable, another owner */
    EXIT_NO = 7,      /* an outcome that says "do not go ahead" */
    /* `firn once` leaves the low numbers to the command that it runs. */
    EXIT_ONCE_IN_PROGRESS = 121,
    EXIT_ONCE_CONFLICT = 122,
    EXIT_ONCE_ABANDONED = 123,
    EXIT_ONCE_FAILED = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NO_SUCH_COMMAND = 127
};

struct invocation {
    const struct command *command;
    const struct arguments *arguments;
    char **operands; /* the words after the command's name, and then nullptr */
    size_t operand_count;
    firn_client *client;
    bool json;
};

/* For a command that is one RPC: see remote.c. */
struct rpc {
    const char *method;
    const ProtobufCMessageDescriptor *request, *response;
    const char *operand_fields[4];
    const char *token_field; /* is given a random value if it has none, so that a resend is safe */
    bool has_effect;
};

struct command {
    const char *name; /* one word or two */
    const char *usage;
    const char *summary;
    size_t least_operands, most_operands;
    uint64_t options, required;
    /* Prints its own errors, and returns the exit code. */
    int (*run)(const struct invocation *invocation);
    struct rpc rpc;
    bool cached;      /* its client keeps IDs ahead of need, as a program's would */
    int failure_code; /* if not 0, the exit code for every failure of firn's own */
};

/* It ends with an empty row. */
extern const struct command commands[];

int next_run(const struct invocation *invocation);
int decode_run(const struct invocation *invocation);
int span_run(const struct invocation *invocation);
int status_run(const struct invocation *invocation);
int bench_run(const struct invocation *invocation);
int once_run(const struct invocation *invocation);
int remote_run(const struct invocation *invocation);
