#include "unit.h"

#include <firn/v1/counters.pb-c.h>
#include <firn/v1/daemon.pb-c.h>
#include <firn/v1/ids.pb-c.h>
#include <firn/v1/retries.pb-c.h>

#include "api/rpc.h"
#include "base/memory.h"

static void TEST(the_table_is_what_the_proto_files_declare)
{
    const ProtobufCServiceDescriptor *services[] = {
        &firn__v1__ids__descriptor,      &firn__v1__daemon__descriptor,
        &firn__v1__counters__descriptor, &firn__v1__requests__descriptor,
        &firn__v1__buckets__descriptor,  &firn__v1__states__descriptor,
    };
    size_t declared = 0;
    for (size_t i = 0; i < COUNT_OF(services); i++) {
        for (unsigned j = 0; j < services[i]->n_methods; j++, declared++) {
            const ProtobufCMethodDescriptor *method = &services[i]->methods[j];
            const struct rpc *rpc =
                rpc_find(text_of(services[i]->short_name), text_of(method->name));
            assert_non_null(rpc);
            assert_ptr_equal(rpc->request, method->input);
            assert_ptr_equal(rpc->response, method->output);
            assert_true(rpc->permission >= PERMISSION_USE);
        }
    }
    assert_int_equal(rpc_count, declared);
    assert_null(rpc_find(text_of("Ids"), text_of("Next")));
    assert_null(rpc_find(text_of(""), text_of("")));
}
