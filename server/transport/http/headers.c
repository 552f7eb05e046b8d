#include "transport/http/headers.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/queue.h>

#include <event2/keyvalq_struct.h>

#include "api/auth.h"
#include "base/memory.h"
#include "transport/http/base64.h"

#define HEADER(name, member, single)                                                               \
    {name, sizeof(name) - 1, offsetof(struct headers, member), single}

static const struct {
    const char *name;
    size_t name_size, offset;
    bool single; /* two that differ are refused; of the others, the first counts */
} known[] = {
    HEADER("Host", host, true),
    HEADER("Accept", accept, false),
    HEADER("Authorization", authorization, true),
    HEADER("Content-Length", content_length, true),
    HEADER("Transfer-Encoding", transfer_encoding, true),
    HEADER("Origin", origin, true),
    HEADER("Referer", referer, false),
    HEADER("Sec-Fetch-Site", fetch_site, true),
    HEADER("traceparent", labels.traceparent, false),
    HEADER("X-Request-ID", labels.request_id, false),
    HEADER("Idempotency-Key", labels.idempotency_key, true),
    HEADER("Firn-Timeout-Ms", timeout_ms, true),
};

static bool read_header(struct headers *headers, const struct evkeyval *header, struct error *error)
{
    size_t size = strcspn(header->key, " \t");
    if (header->key[size] != '\0') {
        return error_set(error, STATUS_INVALID_ARGUMENT, "a header's name has a space in it");
    }
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (size != known[i].name_size || strcasecmp(header->key, known[i].name) != 0) {
            continue;
        }
        const char **value = (const char **)((char *)headers + known[i].offset);
        if (!*value) {
            *value = header->value;
        } else if (known[i].single && strcmp(*value, header->value) != 0) {
            return error_set(error, STATUS_INVALID_ARGUMENT, "there are two %s headers",
                             known[i].name);
        }
    }
    return true;
}

bool headers_read(struct headers *headers, const struct evkeyvalq *list, bool body_is_read,
                  struct error *error)
{
    *headers = (struct headers){};
    const struct evkeyval *header = nullptr;
    TAILQ_FOREACH (header, list, next) {
        if (!read_header(headers, header, error)) {
            return false;
        }
    }
    /* In each of these cases evhttp may take the body for the next request. */
    const char *length = headers->content_length;
    const char *encoding = headers->transfer_encoding;
    if (encoding && (length || strcasecmp(encoding, "chunked") != 0)) {
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "send either Content-Length or \"Transfer-Encoding: chunked\"");
    }
    if (!body_is_read && (encoding || (length && strcmp(length, "0") != 0))) {
        return error_set(error, STATUS_INVALID_ARGUMENT, "this method takes no body");
    }
    return true;
}

struct text headers_token(const struct headers *headers, struct arena *arena)
{
    static const char basic[] = "basic ";
    const char *value = headers->authorization;
    if (!value || strncasecmp(value, basic, strlen(basic)) != 0) {
        return auth_bearer_token(text_of(value));
    }
    struct text pair;
    const char *colon = base64_read(text_trim(text_of(value + strlen(basic))), arena, &pair)
                            ? memchr(pair.data, ':', pair.size)
                            : nullptr;
    return colon ? (struct text){colon + 1, pair.size - (size_t)(colon + 1 - pair.data)}
                 : text_of(nullptr);
}

/* The weight that `accept` gives a media type by name; 0 if it does not name it. */
static double weight(const char *accept, const char *type)
{
    const char *entry = strcasestr(accept, type);
    if (!entry) {
        return 0;
    }
    const char *q = strcasestr(entry, "q=");
    return q && q < strchrnul(entry, ',') ? strtod(q + 2, nullptr) : 1;
}

bool headers_prefer_text(const struct headers *headers)
{
    return headers->accept &&
           weight(headers->accept, "text/plain") > weight(headers->accept, "application/json");
}
