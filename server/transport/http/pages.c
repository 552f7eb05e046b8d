#include "transport/http/pages.h"

#include <string.h>

#include <embedded/transport/http/status.html.h>
#include <event2/buffer.h>
#include <event2/http.h>

#include "base/memory.h"
#include "transport/http/answer.h"

static int answer_text(struct evhttp_request *request, const char *type, const char *text)
{
    answer_header(request, "Content-Type", type);
    evbuffer_add(evhttp_request_get_output_buffer(request), text, strlen(text));
    return HTTP_OK;
}

static int answer_health(struct evhttp_request *request, struct api *api)
{
    (void)api;
    return answer_text(request, "text/plain", "ok\n");
}

static int answer_readiness(struct evhttp_request *request, struct api *api)
{
    struct error why;
    if (api_ready(api, &why)) {
        return answer_text(request, "text/plain", "ready\n");
    }
    why.status = STATUS_UNAVAILABLE;
    return answer_error(request, &why);
}

static int answer_metrics(struct evhttp_request *request, struct api *api)
{
    answer_header(request, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    api_write_metrics(api, evhttp_request_get_output_buffer(request));
    return HTTP_OK;
}

static int answer_status(struct evhttp_request *request, struct api *api)
{
    (void)api;
    answer_header(request, "Content-Security-Policy",
                  "default-src 'none'; connect-src 'self'; img-src data:; "
                  "script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
                  "base-uri 'none'; form-action 'none'; frame-ancestors 'none'");
    return answer_text(request, "text/html; charset=utf-8", TRANSPORT_HTTP_STATUS_HTML);
}

static const struct page pages[] = {
    {"/healthz", PAGE_PROBE, answer_health},
    {"/readyz", PAGE_PROBE, answer_readiness},
    {"/metrics", PAGE_METRICS, answer_metrics},
    {"/", PAGE_STATUS, answer_status},
};

const struct page *pages_find(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        if (strcmp(path, pages[i].path) == 0) {
            return &pages[i];
        }
    }
    return NULL;
}
