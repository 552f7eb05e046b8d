#include "transport/http/gate.h"

#include "observe/log.h"
#include "transport/http/origin.h"

bool gate_check_token(const struct gate *gate, const struct headers *headers, struct error *error)
{
    struct arena arena = {};
    struct caller caller;
    bool valid = auth_identify(gate->auth, headers_token(headers, &arena), &arena, &caller, error);
    arena_release(&arena);
    return valid;
}

static bool refuse_web_page(const struct error *error)
{
    log_warning("request refused", LOG_TEXT("transport", "http"),
                LOG_TEXT("error", error->message));
    return false;
}

/* `is_open` is for a path whose token nothing else will check. */
static bool check_origin(const struct gate *gate, const struct headers *headers, bool is_open,
                         struct error *error)
{
    if (!origin_check(headers, error)) {
        return refuse_web_page(error);
    }
    /* A page that has rebound its name has no token, and no certificate would match that name. */
    bool has_token = headers->authorization && auth_has_tokens(gate->auth);
    if (!gate->checks_host || (has_token && !is_open) ||
        origin_check_host(headers->host, gate->settings->http, error)) {
        return true;
    }
    return has_token ? gate_check_token(gate, headers, error) : refuse_web_page(error);
}

bool gate_is_open(const struct gate *gate, const struct route *route)
{
    return (route->flags & ROUTE_STATUS_PAGE) && gate->settings->auth.open_status;
}

bool gate_check_route(const struct gate *gate, const struct headers *headers,
                      const struct route *route, struct error *error)
{
    return check_origin(gate, headers, route && gate_is_open(gate, route), error);
}

bool gate_check_page(const struct gate *gate, const struct headers *headers,
                     const struct page *page, struct error *error)
{
    const struct auth_settings *auth = &gate->settings->auth;
    if (page->kind == PAGE_METRICS) {
        return check_origin(gate, headers, auth->open_metrics, error) &&
               (auth->open_metrics || gate_check_token(gate, headers, error));
    }
    /* The status page holds no data until it makes its own calls, so any site may link to it. */
    return page->kind == PAGE_PROBE || auth->open_status || gate_check_token(gate, headers, error);
}
