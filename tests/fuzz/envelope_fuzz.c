/* An nng request: the envelope, then the body of whichever method it names. */
#include "api/api.h"
#include "fuzz_message.h"
#include "transport/nng/envelope.h"

#include <firn/v1/envelope.pb-c.h>

static void check_reply(const struct call *call)
{
    size_t size = envelope_size(call);
    uint8_t *bytes = memory_zeroed(size);
    envelope_write(call, bytes);
    Firn__V1__Reply *reply = firn__v1__reply__unpack(nullptr, size, bytes);
    assert(reply && reply->status == (call->response ? STATUS_OK : call->error.status));
    assert(!call->response ||
           reply->body.len == protobuf_c_message_get_packed_size(call->response));
    firn__v1__reply__free_unpacked(reply, nullptr);
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct api *api;
    if (!api) {
        static const struct settings settings;
        struct error error;
        api = api_create(&(struct features){&settings, .auth = auth_open(&settings.auth, &error)});
    }
    struct call *call = call_create(api, TRANSPORT_NNG);
    if (envelope_read(call, (struct text){(const char *)data, size})) {
        free(fuzz_check_message(call->request));
        call->response = call->request;
    } else {
        fuzz_check_error(&call->error);
    }
    check_reply(call);
    call_destroy(call);
    return 0;
}
