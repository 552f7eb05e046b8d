#include "unit.h"

#include <string.h>

#include <firn/v1/counters.pb-c.h>
#include <firn/v1/ids.pb-c.h>

#include "api/unpack.h"

#define BYTES(literal) ((struct text){literal, sizeof(literal) - 1})

static struct error error;

static bool unpacks(const ProtobufCMessageDescriptor *type, struct text bytes)
{
    struct arena arena = {};
    bool ok = unpack_message(type, bytes, &arena, &error) != nullptr;
    arena_release(&arena);
    return ok;
}

static void TEST(a_string_must_be_utf8_with_no_nul)
{
    const ProtobufCMessageDescriptor *type = &firn__v1__next_ids_request__descriptor;
    assert_true(unpacks(type, BYTES("\x1a\x06张三")));
    assert_false(unpacks(type, BYTES("\x1a\x03x\0y")));
    assert_contains(error.message, "user is not valid UTF-8");
    assert_false(unpacks(type, BYTES("\x0a\x02\xc0\x80")));
    assert_contains(error.message, "kind is not valid UTF-8");
    assert_false(unpacks(&firn__v1__list_counters_response__descriptor,
                         BYTES("\x0a\x03\x0a\x01x\x0a\x03\x0a\x01\xff")));
    assert_contains(error.message, "name is not valid UTF-8");
}

static void TEST(a_truncated_message_is_refused)
{
    assert_false(unpacks(&firn__v1__next_ids_request__descriptor, BYTES("\x0a\x05time")));
    assert_int_equal(error.status, STATUS_INVALID_ARGUMENT);
}

static void TEST(a_flood_of_unknown_fields_is_refused_but_a_few_are_not)
{
    static char fields[64 * 1024];
    memset(fields, 0x78, sizeof fields); /* field 15, with the value 120 */
    const ProtobufCMessageDescriptor *type = &firn__v1__next_ids_request__descriptor;
    assert_true(unpacks(type, (struct text){fields, 200}));
    assert_false(unpacks(type, (struct text){fields, sizeof fields}));
    assert_int_equal(error.status, STATUS_RESOURCE_EXHAUSTED);
}
