/* The request headers that the daemon reads, and what they mean. Pure. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "transport/labels.h"
#include "wire/text.h"

struct evkeyvalq;

/* Each is nullptr if absent, and otherwise belongs to the request. */
struct headers {
    const char *host, *origin, *referer, *fetch_site;
    const char *authorization, *accept;
    const char *content_length, *transfer_encoding;
    const char *timeout_ms;
    struct labels labels;
};

/* Fails if a proxy could take the request for another than evhttp does, or end it elsewhere. The
 * connection is then out of step, and must close. evhttp reads no body after some methods. */
bool headers_read(struct headers *headers, const struct evkeyvalq *list, bool body_is_read,
                  struct error *error);

/* A bearer token, or the password of Basic, which is all that a browser can be asked for. Empty if
 * there is neither. */
struct text headers_token(const struct headers *headers, struct arena *arena);

/* Whether Accept ranks text/plain above JSON. */
bool headers_prefer_text(const struct headers *headers);
