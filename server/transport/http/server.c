/* The HTTP transport: takes each request from evhttp to a page or an RPC, and sends the answer. */
#include <stdlib.h>
#include <string.h>

#include <event2/buffer.h>
#include <event2/http.h>

#include "base/memory.h"
#include "transport/http/answer.h"
#include "transport/http/connections.h"
#include "transport/http/gate.h"
#include "transport/http/headers.h"
#include "transport/http/pages.h"
#include "transport/http/routes.h"
#include "transport/http/value.h"
#include "transport/listener.h"
#include "transport/transport.h"

struct server {
    struct api *api;
    struct gate gate;
    struct listener *listener;
    struct evhttp *http;
    struct connections *connections;
    bool draining;
};

/* One request, until it is answered. */
struct exchange {
    struct server *server;
    struct evhttp_request *request;
    struct connection *connection; /* until the call is dispatched */
    struct headers headers;
    struct answer answer;
    enum evhttp_cmd_type method;
    bool wants_lines;
    bool must_close;
};

static void send_answer(struct exchange *exchange)
{
    connections_send(exchange->server->connections, exchange->request, &exchange->answer,
                     exchange->server->draining || exchange->must_close);
}

static void fill_page(struct exchange *exchange, const struct page *page)
{
    struct answer *answer = &exchange->answer;
    struct error error;
    if (!gate_check_page(&exchange->server->gate, &exchange->headers, page, &error)) {
        answer_error(answer, &error);
        if (error.status == STATUS_UNAUTHENTICATED && page->kind == PAGE_STATUS) {
            answer->headers = "WWW-Authenticate: Basic realm=\"firn: the password is a token\"\r\n";
        }
    } else if (exchange->method != EVHTTP_REQ_GET && exchange->method != EVHTTP_REQ_HEAD) {
        answer_wrong_method(answer, "Allow: GET, HEAD\r\n");
    } else {
        page->fill(answer, exchange->server->api);
    }
}

/* `route` is nullptr, or does not take this method. */
static void refuse_misdirected(struct exchange *exchange, const struct route *route,
                               const char *path)
{
    struct error error;
    if (!gate_check_token(&exchange->server->gate, &exchange->headers, &error)) {
        answer_error(&exchange->answer, &error);
    } else if (route) {
        answer_wrong_method(&exchange->answer,
                            route->flags & ROUTE_GET ? "Allow: GET, POST\r\n" : "Allow: POST\r\n");
    } else {
        error_set(&error, STATUS_NOT_FOUND, "there is no path %.200s; try /v1/ids/snowflake", path);
        answer_error(&exchange->answer, &error);
    }
}

static void finish_call(struct exchange *exchange, struct call *call)
{
    if (!call->response) {
        answer_error(&exchange->answer, &call->error);
    } else if (exchange->wants_lines) {
        answer_lines(&exchange->answer, call->response);
    } else {
        answer_message(&exchange->answer, call->response);
    }
    send_answer(exchange);
    call_destroy(call);
}

static void on_call_end(struct call *call)
{
    finish_call(call->owner, call);
}

static bool admit(const struct exchange *exchange, const struct route *route, struct call *call)
{
    const struct headers *headers = &exchange->headers;
    labels_apply(&headers->labels, call);
    bool is_open = gate_is_open(&exchange->server->gate, route);
    if (is_open) {
        call->caller.permission = PERMISSION_USE;
    }
    bool admitted = api_admit(call, text_of(route->service), text_of(route->method),
                              headers_token(headers, &call->arena));
    if (admitted && !is_open) {
        connections_admit(exchange->connection);
    }
    return admitted;
}

static bool read_timeout(const char *header, struct call *call, struct error *error)
{
    uint32_t timeout_ms = 0;
    if (!value_from_text(PROTOBUF_C_TYPE_UINT32, text_of(header), &timeout_ms, nullptr, error)) {
        return error_wrap(error, "Firn-Timeout-Ms");
    }
    call_set_timeout(call, timeout_ms);
    return true;
}

static bool read_request(const struct exchange *exchange, struct mapping_input *input,
                         struct call *call)
{
    struct evbuffer *body = evhttp_request_get_input_buffer(exchange->request);
    input->query = text_of(evhttp_uri_get_query(evhttp_request_get_evhttp_uri(exchange->request)));
    input->body = (struct text){(const char *)evbuffer_pullup(body, -1), evbuffer_get_length(body)};

    struct error error;
    const char *timeout = exchange->headers.timeout_ms;
    if (!timeout || read_timeout(timeout, call, &error)) {
        call->request = mapping_read(call->rpc->request, input, &call->arena, &error);
    }
    evbuffer_drain(body, input->body.size);
    if (!call->request) {
        call_fail(call, &error);
    }
    return call->request;
}

static void start_call(struct exchange *exchange, const struct route *route,
                       struct mapping_input *input)
{
    struct call *call = call_create(exchange->server->api, TRANSPORT_HTTP);
    exchange->wants_lines = (route->flags & ROUTE_LINES) && headers_prefer_text(&exchange->headers);
    if (admit(exchange, route, call) && read_request(exchange, input, call)) {
        call->owner =
            memcpy(arena_alloc(&call->arena, sizeof *exchange), exchange, sizeof *exchange);
        call->on_end = on_call_end;
        if (!api_dispatch(call)) {
            return;
        }
    }
    finish_call(exchange, call);
}

static void serve_path(struct exchange *exchange, const char *path)
{
    struct mapping_input input = {};
    const struct route *route = routes_find(path, &input);
    const struct page *page = route ? nullptr : pages_find(path);
    struct error error;
    if (page) {
        fill_page(exchange, page);
    } else if (!gate_check_route(&exchange->server->gate, &exchange->headers, route, &error)) {
        answer_error(&exchange->answer, &error);
    } else if (route && (exchange->method == EVHTTP_REQ_POST ||
                         (exchange->method == EVHTTP_REQ_GET && (route->flags & ROUTE_GET)))) {
        start_call(exchange, route, &input);
        return;
    } else {
        refuse_misdirected(exchange, route, path);
    }
    send_answer(exchange);
}

static void on_request(struct evhttp_request *request, void *context)
{
    struct exchange exchange = {
        .server = context,
        .request = request,
        .answer.body = evhttp_request_get_output_buffer(request),
        .method = evhttp_request_get_command(request),
    };
    exchange.connection = connections_begin(exchange.server->connections, request);

    struct error error;
    bool body_is_read = !(exchange.method & (EVHTTP_REQ_HEAD | EVHTTP_REQ_TRACE));
    if (!headers_read(&exchange.headers, evhttp_request_get_input_headers(request), body_is_read,
                      &error)) {
        exchange.must_close = true;
        answer_error(&exchange.answer, &error);
        send_answer(&exchange);
        return;
    }
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    serve_path(&exchange, path ? path : "");
}

static bool start(struct api *api, void **started, struct error *error)
{
    const struct features *features = api_features(api);
    *started = nullptr;
    if (!features->settings->http) {
        return true;
    }
    struct listener_options options = {
        .name = "http", .address = features->settings->http, .protocol = "http/1.1"};
    struct listener *listener = listener_open(features, &options, error);
    if (!listener) {
        return false;
    }
    struct event_base *base = loop_base(features->loop);
    struct evhttp *http = memory_required(evhttp_new(base));
    struct server *server = memory_zeroed(sizeof *server);
    *server = (struct server){
        .api = api,
        .gate = {.auth = features->auth,
                 .settings = features->settings,
                 .checks_host = listener_is_loopback(listener) && !listener_has_tls(listener)},
        .listener = listener,
        .http = http,
        .connections = connections_create(http, base, listener),
    };
    /* So that a wrong method gets our 405, and not evhttp's 501. */
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_POST | EVHTTP_REQ_HEAD |
                                         EVHTTP_REQ_PUT | EVHTTP_REQ_DELETE | EVHTTP_REQ_OPTIONS |
                                         EVHTTP_REQ_TRACE | EVHTTP_REQ_PATCH);
    evhttp_set_gencb(http, on_request, server);
    *started = server;
    return true;
}

static bool reload(void *context, struct error *error)
{
    const struct server *server = context;
    return listener_reload(server->listener, error);
}

static void drain(void *context)
{
    struct server *server = context;
    server->draining = true;
}

static void stop(void *context)
{
    struct server *server = context;
    evhttp_free(server->http);
    connections_destroy(server->connections);
    listener_close(server->listener);
    free(server);
}

const struct transport_type http_transport = {start, reload, drain, stop};
