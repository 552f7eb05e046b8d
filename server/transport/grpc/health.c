/* grpc.health.v1.Health, for Kubernetes' probes and for load balancers. It needs no token. */
#include <string.h>

#include <grpc/health/v1/health.pb-c.h>

#include "api/api.h"
#include "api/unpack.h"
#include "transport/grpc/stream.h"

#define HEALTH(status) GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__##status

enum {
    REQUEST_BYTES = 1024,
};

static bool is_served(const char *name)
{
    if (strncmp(name, STREAM_PACKAGE, strlen(STREAM_PACKAGE)) != 0) {
        return name[0] == '\0';
    }
    for (size_t i = 0; i < rpc_count; i++) {
        if (strcmp(name + strlen(STREAM_PACKAGE), rpc_table[i].service) == 0) {
            return true;
        }
    }
    return false;
}

static void receive(struct stream *stream, struct text message)
{
    struct arena arena = {};
    struct error error;
    const Grpc__Health__V1__HealthCheckRequest *request = unpack_message(
        &grpc__health__v1__health_check_request__descriptor, message, &arena, &error);
    if (request) {
        stream->health.known_service = is_served(request->service);
    } else {
        stream_fail(stream, &error);
    }
    arena_release(&arena);
}

static void send_if_changed(struct stream *stream)
{
    struct error why;
    Grpc__Health__V1__HealthCheckResponse response = GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__INIT;
    response.status = !stream->health.known_service           ? HEALTH(SERVICE_UNKNOWN)
                      : api_ready(stream->channel->api, &why) ? HEALTH(SERVING)
                                                              : HEALTH(NOT_SERVING);
    if ((int)response.status != stream->health.last_status) {
        stream->health.last_status = (int)response.status;
        stream_send(stream, &response.base);
    }
}

static void check(struct stream *stream)
{
    if (!stream->health.known_service) {
        stream_refuse(stream, STATUS_NOT_FOUND,
                      "no such service; leave the name empty to ask about the whole daemon");
        return;
    }
    send_if_changed(stream);
    stream_finish(stream);
}

static void keep_watching(struct stream *stream)
{
    if (stream->responding) {
        send_if_changed(stream);
    }
}

const struct stream_service health_service = {
    .message_limit_bytes = REQUEST_BYTES,
    .receive = receive,
    .run = check,
};

const struct stream_service watch_service = {
    .message_limit_bytes = REQUEST_BYTES,
    .receive = receive,
    .run = send_if_changed,
    .tick = keep_watching,
};
