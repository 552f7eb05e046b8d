/* What a response, an error or a page looks like in HTTP: its code, headers and body. Nothing here
 * sends. On the I/O loop. */
#pragma once

#include <stdint.h>

#include <protobuf-c/protobuf-c.h>

#include "base/error.h"

struct evbuffer;

/* No header ever holds a caller's text. */
struct answer {
    int code;
    const char *content_type;
    const char *headers;         /* further whole lines, or nullptr */
    int64_t retry_after_seconds; /* 0 for none */
    struct evbuffer *body;       /* the creator's */
};

/* The message as JSON. Its `outcome`, if it has one, sets the code and Retry-After. */
void answer_message(struct answer *answer, const ProtobufCMessage *message);

/* The message's first field, a list of strings or of sfixed64, one to a line. */
void answer_lines(struct answer *answer, const ProtobufCMessage *message);

/* The one error shape, in place of any answer so far. */
void answer_error(struct answer *answer, const struct error *error);

/* 405, in that shape. `allow` is a whole line, such as "Allow: POST\r\n". */
void answer_wrong_method(struct answer *answer, const char *allow);

/* Appends the status line and the headers to `out`. `connection` is that header's value, or
 * nullptr. evhttp would spend a tenth of the daemon's time on them, in printf and malloc. */
void answer_write_head(const struct answer *answer, const char *connection, struct evbuffer *out);
