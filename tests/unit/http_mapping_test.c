#include "unit.h"

#include <string.h>

#include <firn/v1/ids.pb-c.h>
#include <firn/v1/retries.pb-c.h>

#include "api/rpc.h"
#include "base/memory.h"
#include "transport/http/mapping.h"
#include "transport/http/routes.h"

#define IDS (&firn__v1__next_ids_request__descriptor)
#define SPAN (&firn__v1__get_span_request__descriptor)
#define BEGIN (&firn__v1__begin_request__descriptor)
#define COMPLETE (&firn__v1__complete_request__descriptor)
#define BATCH (&firn__v1__batch_request__descriptor)

static struct arena arena;

/* The message as JSON, or the reason why there is none. */
static const char *mapped(const ProtobufCMessageDescriptor *type, const char *query,
                          const char *body)
{
    struct error error;
    struct mapping_input input = {.query = text_of(query), .body = text_of(body)};
    void *message = mapping_read(type, &input, &arena, &error);
    if (message) {
        return unit_json(message);
    }
    assert_int_equal(error.status, STATUS_INVALID_ARGUMENT);
    return arena_string(&arena, text_of(error.message));
}

static void TEST(joins_the_path_the_query_and_the_body)
{
    struct mapping_input input = {.query = text_of("&user=%E5%BC%A0+a%2b&"),
                                  .body = text_of("{\"count\": 3}")};
    assert_string_equal(routes_find("/v1/ids/a+b%20c/d", &input)->method, "NextIds");
    struct error error;
    assert_string_equal(unit_json(mapping_read(IDS, &input, &arena, &error)),
                        "{\"kind\":\"a+b c/d\",\"count\":3,\"user\":\"张 a+\"}");
}

static void TEST(takes_values_as_people_and_encoders_write_them)
{
    static const char *const bodies[] = {
        "{\"count\":50}",
        "{\"count\":\"50\"}",
        "{\"count\":50.0}",
        "{\"count\":5e1,\"user\":null}",
        "\xEF\xBB\xBF {\r\n\"count\": 50\r\n}\r\n",
    };
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        assert_contains(mapped(IDS, "", bodies[i]), "\"count\":50,");
    }
    assert_contains(mapped(IDS, "count=+050", " \n"), "\"count\":50,");
    assert_contains(mapped(BEGIN, "takeover=True", "{\"requestId\":\"r\"}"),
                    "\"request_id\":\"r\",\"fingerprint\":\"\",\"takeover\":true");
    assert_contains(mapped(BEGIN, "", "{\"claim_ms\":0}"), "\"claim_ms\":\"0\"");
}

static void TEST(never_rounds_or_wraps_a_number)
{
    assert_string_equal(
        mapped(SPAN, "from_unix_ms=-9223372036854775808", "{\"to_unix_ms\":9223372036854775807}"),
        "{\"from_unix_ms\":\"-9223372036854775808\",\"to_unix_ms\":\"9223372036854775807\"}");
    static const char *const counts[] = {"4294967296", "-1", "1.5", "", "-", "1e3", "0x10", "1 2"};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        assert_string_equal(mapped(IDS, arena_format(&arena, "count=%s", counts[i]), ""),
                            "count: expected a whole number from 0 to 4294967295");
    }
    assert_contains(mapped(IDS, "", "{\"count\":4294967297}"), "whole number");
    assert_contains(mapped(IDS, "", "{\"count\":1.5}"), "whole number");
    assert_contains(mapped(SPAN, "to_unix_ms=9223372036854775808", ""), "whole number");
    assert_contains(mapped(SPAN, "", "{\"to_unix_ms\":9007199254740993.0}"), "whole number");
    assert_contains(mapped(SPAN, "", "{\"to_unix_ms\":9223372036854775808}"), "too big");
}

static void TEST(names_the_cause_of_each_refusal)
{
    static const struct {
        const ProtobufCMessageDescriptor *type;
        const char *query, *body, *cause;
    } cases[] = {
        {IDS, "cuont=1", "", "unknown field \"cuont\"; known fields: kind, count, user"},
        {IDS, "", "{\"coun\":null}", "unknown field \"coun\""},
        {IDS, "count=1&count=2", "", "count is given twice"},
        {IDS, "count=1", "{\"count\":1}", "count is given twice"},
        {IDS, "", "{\"count\":1,\"count\":2}", "duplicate"},
        {IDS, "user=100%", "", "broken escape"},
        {IDS, "user=%4", "", "broken escape"},
        {IDS, "user=a%00b", "", "user: expected a string of UTF-8 with no NUL"},
        {IDS, "user=%FF", "", "user: expected a string of UTF-8"},
        {IDS, "", "{\"user\":\"a\\u0000b\"}", "user: expected a string of UTF-8 with no NUL"},
        {IDS, "", "{\"user\":\"\xFF\"}", "not JSON in UTF-8"},
        {IDS, "", "{\"user\":7}", "user: expected a string"},
        {IDS, "", "{\"count\":true}", "count: expected a whole number"},
        {IDS, "", "{\n\"count\":1,}", "line 2"},
        {IDS, "", "[]", "expected a JSON object"},
        {BEGIN, "", "{\"takeover\":\"true\"}", "takeover: expected true or false"},
        {BEGIN, "takeover=maybe", "", "takeover: expected true or false"},
        {BEGIN, "", "{\"request_id\":\"a\",\"requestId\":\"b\"}", "given twice"},
        {BATCH, "operations=1", "", "operations must be in a JSON body"},
        {BATCH, "", "{\"operations\":{}}", "operations: expected an array"},
        {BATCH, "", "{\"operations\":[null]}", "operations[0]: expected a JSON object"},
        {BATCH, "", "{\"operations\":[{},{\"begin\":{\"scope\":1}}]}",
         "operations[1]: begin: scope: expected a string"},
        {BATCH, "", "{\"operations\":[{\"begin\":{},\"abort\":{}}]}", "begin or abort, not both"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(mapped(cases[i].type, cases[i].query, cases[i].body), cases[i].cause);
    }
}

static const char *response_from(const char *base64)
{
    return mapped(COMPLETE, "", arena_format(&arena, "{\"response\":\"%s\"}", base64));
}

static void TEST(reads_each_dialect_of_base64_and_nothing_else)
{
    static const char *const good[] = {"+/8A/w==", "-_8A_w", "+/8A\\r\\n/w==\\n"};
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_contains(response_from(good[i]), "\"response\":\"+/8A/w==\"");
    }
    static const char *const bad[] = {"A", "AA=", "AA==AA==", "AAAA=", "AB", "{}", "it worked"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_string_equal(response_from(bad[i]), "response: expected a string of base64");
    }
}

static void TEST(reads_back_random_bytes)
{
    for (int i = 0; i < 1000; i++) {
        uint8_t bytes[100];
        unit_fill(bytes, sizeof bytes);
        Firn__V1__CompleteRequest sent = FIRN__V1__COMPLETE_REQUEST__INIT;
        sent.response = (ProtobufCBinaryData){(size_t)unit_between(0, sizeof bytes), bytes};
        struct mapping_input input = {.body = text_of(unit_json(&sent))};
        struct error error;
        Firn__V1__CompleteRequest *read = mapping_read(COMPLETE, &input, &arena, &error);
        assert_int_equal(read->response.len, sent.response.len);
        assert_memory_equal(read->response.data, bytes, sent.response.len);
    }
}

static void TEST(counts_values_but_not_commas_in_strings)
{
    char *many = arena_zeroed(&arena, 3 * MAPPING_MAX_VALUES + 1);
    for (size_t i = 0; i < MAPPING_MAX_VALUES; i++) {
        memcpy(many + 3 * i, "{},", sizeof "{},");
    }
    assert_contains(mapped(BATCH, "", arena_format(&arena, "{\"operations\":[%s{}]}", many)),
                    "more than 20000 JSON values");
    assert_contains(mapped(IDS, "", arena_format(&arena, "{\"user\":\"\\\"%s\"}", many)),
                    "\"user\":\"\\\"{},{},");
}

static void assert_readable(const ProtobufCMessageDescriptor *type)
{
    for (unsigned i = 0; i < type->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &type->fields[i];
        if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
            assert_readable(field->descriptor);
            continue;
        }
        const char *value = field->type == PROTOBUF_C_TYPE_BYTES ? "AA" : "1";
        const char *query = arena_format(&arena, "%s=%s", field->name, value);
        assert_contains(mapped(type, query, ""), arena_format(&arena, "\"%s\":", field->name));
    }
}

static void TEST(every_rpc_has_one_route_and_fields_that_can_be_read)
{
    assert_int_equal(route_count, rpc_count);
    for (const struct rpc *rpc = rpc_table; rpc < rpc_table + rpc_count; rpc++) {
        size_t found = 0;
        for (const struct route *route = route_table; route < route_table + route_count; route++) {
            found += rpc_find(text_of(route->service), text_of(route->method)) == rpc;
        }
        assert_int_equal(found, 1);
        assert_readable(rpc->request);
    }
}
