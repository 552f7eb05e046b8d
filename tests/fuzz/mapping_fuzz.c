/* An HTTP request, as PATH|QUERY|BODY. A request that is read must read the same from its own JSON.
 */
#include "api/rpc.h"
#include "fuzz_message.h"
#include "transport/http/mapping.h"
#include "transport/http/routes.h"

static void check_round_trip(const ProtobufCMessage *request, struct arena *arena)
{
    struct error error;
    char *json = fuzz_check_message(request);
    struct mapping_input input = {.body = text_of(json)};
    const ProtobufCMessage *again = mapping_read(request->descriptor, &input, arena, &error);
    assert(again);
    char *json_again = fuzz_check_message(again);
    assert(strcmp(json, json_again) == 0);
    free(json);
    free(json_again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {};
    struct mapping_input input = {.body = {(const char *)data, size}};
    const char *path = arena_string(&arena, fuzz_take_part(&input.body));
    input.query = fuzz_take_part(&input.body);
    const struct route *route = routes_find(path, &input);
    if (route) {
        const struct rpc *rpc = rpc_find(text_of(route->service), text_of(route->method));
        struct error error;
        const ProtobufCMessage *request = mapping_read(rpc->request, &input, &arena, &error);
        if (request) {
            check_round_trip(request, &arena);
        } else {
            fuzz_check_error(&error);
        }
    }
    arena_release(&arena);
    return 0;
}
