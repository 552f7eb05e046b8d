/* The limits that evhttp lacks. On the I/O loop.
 *
 * evhttp takes any number of connections, lets a request trickle in for ever, and buffers whatever
 * a client sends ahead. This module watches each of its connections, and closes one that is too
 * slow or holds too much. */
#pragma once

#include "transport/http/answer.h"
#include "transport/listener.h"
#include "wire/limits.h"

struct event_base;
struct evhttp;
struct evhttp_request;

enum {
    HTTP_MAX_HEADER_BYTES = 32 << 10, /* with the request line */
    HTTP_MAX_BODY_BYTES = LIMIT_REQUEST_BYTES,
    HTTP_MAX_UNREAD_BYTES = 2 << 20, /* how far a client may send ahead of its answers */
    HTTP_OWN_BYTES = 16 << 10,       /* what each connection may always hold */
    HTTP_SHARED_BYTES = 64 << 20,    /* what all may hold beyond that */
    HTTP_RECEIVE_SECONDS = 10,       /* from connecting, or a request's first byte, to its last */
    HTTP_SEND_SECONDS = 10,          /* for a client to take any more of its answer */
    HTTP_IDLE_SECONDS = 120,
};

struct connection;
struct connections;

/* Makes `http` accept on `listener`. Destroy the result after `http`, and before `listener`. */
struct connections *connections_create(struct evhttp *http, struct event_base *base,
                                       struct listener *listener);
void connections_destroy(struct connections *connections);

/* `request` has arrived, and may take as long as its call does. The result is valid until evhttp's
 * callback returns. */
struct connection *connections_begin(struct connections *connections,
                                     struct evhttp_request *request);

/* The request's token is good, so its connection is no longer closed to make room for others. */
void connections_admit(struct connection *connection);

/* Sends `answer`, or a refusal if there is no room to hold it until it is read, and then closes the
 * connection if told to. Frees `request`. The client may be gone. */
void connections_send(struct connections *connections, struct evhttp_request *request,
                      struct answer *answer, bool must_close);
