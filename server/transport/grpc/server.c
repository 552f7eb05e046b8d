/* The gRPC transport: a port and its connections. */
#include <stdlib.h>

#include "base/memory.h"
#include "transport/grpc/connection.h"
#include "transport/listener.h"
#include "transport/transport.h"

static void on_accept(int fd, void *connections)
{
    connection_open(connections, fd);
}

static bool start(struct api *api, void **server, struct error *error)
{
    const struct features *features = api_features(api);
    *server = nullptr;
    if (!features->settings->grpc) {
        return true;
    }
    struct connections *connections = memory_zeroed(sizeof *connections);
    struct listener_options options = {
        .name = "grpc",
        .address = features->settings->grpc,
        .protocol = "h2",
        .on_accept = on_accept,
        .context = connections,
    };
    connections->api = api;
    connections->listener = listener_open(features, &options, error);
    if (!connections->listener) {
        free(connections);
        return false;
    }
    *server = connections;
    return true;
}

static bool reload(void *server, struct error *error)
{
    struct connections *connections = server;
    return listener_reload(connections->listener, error);
}

/* A client that connects after this has nowhere else to go yet, so it is served without GOAWAY. */
static void drain(void *server)
{
    connections_drain(server);
}

static void stop(void *server)
{
    struct connections *connections = server;
    connections_close(connections);
    listener_close(connections->listener);
    free(connections);
}

const struct transport_type grpc_transport = {start, reload, drain, stop};
