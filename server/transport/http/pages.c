#include "transport/http/pages.h"

#include <string.h>

#include <event2/buffer.h>
#include <event2/http.h>

#include "base/memory.h"

static void fill_with(struct answer *answer, const char *content_type, const char *text)
{
    answer->code = HTTP_OK;
    answer->content_type = content_type;
    evbuffer_add(answer->body, text, strlen(text));
}

static void fill_health(struct answer *answer, struct api *)
{
    fill_with(answer, "text/plain", "ok\n");
}

static void fill_readiness(struct answer *answer, struct api *api)
{
    struct error why;
    if (api_ready(api, &why)) {
        fill_with(answer, "text/plain", "ready\n");
    } else {
        why.status = STATUS_UNAVAILABLE;
        answer_error(answer, &why);
    }
}

static void fill_metrics(struct answer *answer, struct api *api)
{
    answer->code = HTTP_OK;
    answer->content_type = "text/plain; version=0.0.4; charset=utf-8";
    api_write_metrics(api, answer->body);
}

static void fill_status(struct answer *answer, struct api *)
{
    static const unsigned char page[] = {
#embed "status.html" suffix(, 0)
    };
    fill_with(answer, "text/html; charset=utf-8", (const char *)page);
    answer->headers = "Content-Security-Policy: default-src 'none'; connect-src 'self'; "
                      "img-src data:; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
                      "base-uri 'none'; form-action 'none'; frame-ancestors 'none'\r\n";
}

static const struct page pages[] = {
    {"/healthz", PAGE_PROBE, fill_health},
    {"/readyz", PAGE_PROBE, fill_readiness},
    {"/metrics", PAGE_METRICS, fill_metrics},
    {"/", PAGE_STATUS, fill_status},
};

const struct page *pages_find(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        if (strcmp(path, pages[i].path) == 0) {
            return &pages[i];
        }
    }
    return nullptr;
}
