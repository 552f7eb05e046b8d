/* firn status: asks every listed server, not just the first that answers. */
#include "client.h"
#include "firn/v1/daemon.pb-c.h"
#include "print.h"

static int show(const struct invocation *invocation, const char *url, bool is_first)
{
    Firn__V1__GetStatusRequest request = FIRN__V1__GET_STATUS_REQUEST__INIT;
    struct exchange exchange = {.method = "Daemon.GetStatus",
                                .request = &request.base,
                                .response_type = &firn__v1__get_status_response__descriptor};
    firn_client *client;
    firn_status status = arguments_open(invocation->arguments, url, false, &client);
    status = status ? status : client_call(client, &exchange);
    firn_close(client);
    if (status) {
        return print_failure(invocation, status);
    }
    const Firn__V1__GetStatusResponse *response = exchange.response;
    if (!invocation->json) {
        printf("%sserver: %s\n", is_first ? "" : "\n", url);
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
        int code = show(invocation, settings->servers[i].url, i == 0);
        first_failure = first_failure ? first_failure : code;
    }
    return first_failure;
}
