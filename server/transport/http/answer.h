/* What a response, an error or a page looks like in HTTP: its code, headers and body.
 *
 * Each function fills the request's output and returns the status code. None sends. */
#pragma once

#include <stdbool.h>

#include <protobuf-c/protobuf-c.h>

#include "base/error.h"

struct evhttp_request;

/* The message as JSON. Its `outcome`, if it has one, sets the code and Retry-After. */
int answer_message(struct evhttp_request *request, const ProtobufCMessage *message);

/* The message's first field, a list of strings or of sfixed64, one to a line. */
int answer_lines(struct evhttp_request *request, const ProtobufCMessage *message);

/* The one error shape, in place of any answer so far. */
int answer_error(struct evhttp_request *request, const struct error *error);

/* 405, in that shape. `allowed` is such as "GET, POST". */
int answer_wrong_method(struct evhttp_request *request, const char *allowed);

void answer_header(struct evhttp_request *request, const char *name, const char *value);

/* The reason phrase where evhttp lacks it; otherwise NULL. */
const char *answer_phrase(int code);
