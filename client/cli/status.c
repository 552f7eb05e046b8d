/* firn status: asks every listed server, not just the first that answers. */
#include "client.h"
#include "firn/v1/daemon.pb-c.h"
#include "print.h"

/* The settings are not loaded again, since a token may have come through a pipe. */
static firn_status ask_only(const struct server *server, const struct settings *settings,
                            struct exchange *exchange)
{
    struct settings narrowed = *settings;
    narrowed.servers[0] = *server;
    narrowed.server_count = 1;
    struct router *router = router_new(&narrowed);
    firn_status status = router ? exchange_run(router, exchange) : FAIL_NO_MEMORY();
    router_free(router);
    return status;
}

static int show(const struct invocation *invocation, const struct server *server, bool is_first)
{
    Firn__V1__GetStatusRequest request = FIRN__V1__GET_STATUS_REQUEST__INIT;
    struct exchange exchange = {.method = "Daemon.GetStatus",
                                .request = &request.base,
                                .response_type = &firn__v1__get_status_response__descriptor};
    firn_status status = ask_only(server, &invocation->client->settings, &exchange);
    if (status) {
        return print_failure(invocation, status);
    }
    const Firn__V1__GetStatusResponse *response = exchange.response;
    if (!invocation->json) {
        printf("%sserver: %s\n", is_first ? "" : "\n", server->url);
    }
    print_message(invocation, &response->base);
    int code = response->ready ? 0 : EXIT_UNAVAILABLE;
    envelope_free_response(exchange.response);
    return code;
}

int status_run(const struct invocation *invocation)
{
    const struct settings *settings = &invocation->client->settings;
    int first_failure = 0;
    for (size_t i = 0; i < settings->server_count; i++) {
        int code = show(invocation, &settings->servers[i], i == 0);
        first_failure = first_failure ? first_failure : code;
    }
    return first_failure;
}
