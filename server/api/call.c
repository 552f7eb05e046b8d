#include "api/call.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "api/record.h"
#include "api/stage.h"
#include "api/unpack.h"
#include "base/clock.h"
#include "base/memory.h"
#include "wire/limits.h"

enum {
    INLINE_BYTES = 1024, /* enough for a small call to need no other memory */
    MAX_TRACE_BYTES = 128,
};

struct call *call_create(struct api *api, enum transport transport)
{
    struct roomy_call {
        struct call call;
        alignas(max_align_t) char room[INLINE_BYTES];
    } *roomy = memory_resize(nullptr, sizeof *roomy);
    struct call *call = &roomy->call;
    *call = (struct call){
        .api = api,
        .transport = transport,
        .arena = arena_over(roomy->room, sizeof roomy->room),
        .started_us = clock_boot_us(),
        .trace_id = "",
    };
    call_set_timeout(call, 0);
    return call;
}

void call_destroy(struct call *call)
{
    record_call(call);
    arena_release(&call->arena);
    free(call);
}

void call_set_timeout(struct call *call, int64_t timeout_ms)
{
    call->deadline_ms = call->started_us / 1000 +
                        (timeout_ms == 0 ? DEFAULT_TIMEOUT_MS : MIN(timeout_ms, LIMIT_TIMEOUT_MS));
}

void call_set_trace(struct call *call, struct text trace)
{
    trace = text_trim(trace);
    trace.size = MIN(trace.size, MAX_TRACE_BYTES);
    call->trace_id = trace.size > 0 ? arena_string(&call->arena, trace) : "";
}

void *call_unpack(struct call *call, const ProtobufCMessageDescriptor *type, struct text bytes)
{
    return unpack_message(type, bytes, &call->arena, &call->error);
}

void *call_message(struct call *call, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_alloc(&call->arena, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

static void end(struct call *call)
{
    struct api *api = call->api;
    size_t charged_bytes = call->charged_bytes;
    if (atomic_exchange(&call->stage, CALL_ENDED) == CALL_WAITING) {
        call->on_end(call);
        api_release(api, charged_bytes);
    }
}

void call_reply(struct call *call, const ProtobufCMessage *response)
{
    call->response = response;
    call->error.status = STATUS_OK;
    end(call);
}

void call_fail(struct call *call, const struct error *error)
{
    if (error != &call->error) {
        call->error = *error;
    }
    end(call);
}
