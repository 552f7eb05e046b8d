/* Messages and failures, for people or as JSON. */
#pragma once

#include "command.h"

/* One line. */
void print_json(const ProtobufCMessage *message, FILE *out);

/* A "name: value" line for each field that has something to say, then a table for a list of
 * messages. `hidden` is a set of field numbers to leave out. */
void print_fields(const ProtobufCMessage *message, uint64_t hidden);

/* As the invocation asks. */
void print_message(const struct invocation *invocation, const ProtobufCMessage *message);

/* Prints the thread's last error on standard error, and returns the exit code for `status`. */
int print_failure(const struct invocation *invocation, firn_status status);
