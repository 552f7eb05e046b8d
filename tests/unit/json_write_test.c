#include "unit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <firn/v1/daemon.pb-c.h>
#include <firn/v1/ids.pb-c.h>
#include <firn/v1/retries.pb-c.h>
#include <grpc/health/v1/health.pb-c.h>
#include <jansson.h>

#include "base/memory.h"

static void TEST(writes_zero_values_and_quotes_64_bit_numbers)
{
    Firn__V1__NextSnowflakesResponse response = FIRN__V1__NEXT_SNOWFLAKES_RESPONSE__INIT;
    assert_string_equal(unit_json(&response), "{\"ids\":[],\"lag_ms\":0,\"reserve\":\"0\"}");
    response.ids = (int64_t[]){INT64_MAX, -1};
    response.n_ids = 2;
    response.lag_ms = UINT32_MAX;
    response.reserve = UINT64_MAX;
    assert_string_equal(unit_json(&response),
                        "{\"ids\":[\"9223372036854775807\",\"-1\"],\"lag_ms\":4294967295,"
                        "\"reserve\":\"18446744073709551615\"}");
}

static void TEST(writes_only_the_chosen_member_of_a_oneof)
{
    Firn__V1__OperationResult result = FIRN__V1__OPERATION_RESULT__INIT;
    assert_string_equal(unit_json(&result), "{\"status\":0,\"message\":\"\"}");
    Firn__V1__AbortResponse abort = FIRN__V1__ABORT_RESPONSE__INIT;
    result.action_case = FIRN__V1__OPERATION_RESULT__ACTION_ABORT;
    result.abort = &abort;
    assert_string_equal(unit_json(&result), "{\"status\":0,\"message\":\"\",\"abort\":{}}");
}

static void TEST(writes_bytes_as_padded_base64)
{
    static const char *const expected[] = {"\"ids\":\"\"", "\"/w==\"", "\"/wA=\"", "\"/wA+\""};
    Firn__V1__TextRun run = FIRN__V1__TEXT_RUN__INIT;
    for (size_t size = 0; size < COUNT_OF(expected); size++) {
        run.ids = (ProtobufCBinaryData){size, (uint8_t[]){0xFF, 0, 0x3E}};
        assert_contains(unit_json(&run), expected[size]);
    }
}

static void TEST(keeps_infinity_and_bad_utf8_from_breaking_the_json)
{
    Firn__V1__KindStatus kind = FIRN__V1__KIND_STATUS__INIT;
    kind.name = "long enough \xFF";
    kind.rate = INFINITY;
    kind.reserve_seconds = 0.25;
    assert_contains(unit_json(&kind), "\"long enough \\ufffd\"");
    assert_contains(unit_json(&kind), "\"rate\":\"Infinity\"");
    assert_contains(unit_json(&kind), "\"reserve_seconds\":0.25");
}

static void TEST(a_bad_string_is_caught_after_a_good_one_like_it)
{
    char *ids[] = {"001-张伟-a", "002-张伟-b", "003-张\xe4\xbc\xff-c", "004-张伟-\xff"};
    Firn__V1__NextIdsResponse response = FIRN__V1__NEXT_IDS_RESPONSE__INIT;
    response.ids = ids;
    response.n_ids = COUNT_OF(ids);
    assert_contains(unit_json(&response),
                    "\"002-张伟-b\",\"003-张\\ufffd\\ufffd\\ufffd-c\",\"004-张伟-\\ufffd\"");
}

static void TEST(writes_an_enum_by_name)
{
    Grpc__Health__V1__HealthCheckResponse health = GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__INIT;
    health.status = GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__SERVING;
    assert_string_equal(unit_json(&health), "{\"status\":\"SERVING\"}");
}

/* The `count` IDs of a response, as Jansson reads them. The caller releases the array. */
static json_t *ids_read_back(const void *response, size_t count)
{
    json_t *json = json_loads(unit_json(response), 0, nullptr);
    json_t *ids = json_incref(json_object_get(json, "ids"));
    json_decref(json);
    assert_int_equal(json_array_size(ids), count);
    return ids;
}

static char *random_string(int64_t length)
{
    static const char *const odd[] = {"\"", "\\", "\n", "\x01", "\x1F", " ", "\x7F", "张", "😀"};
    char *string = memory_zeroed((size_t)length * 4 + 1);
    for (char *end = string; length-- > 0;) {
        end = stpcpy(end, unit_random() % 20 ? "7" : odd[unit_random() % COUNT_OF(odd)]);
    }
    return string;
}

static void TEST(another_parser_reads_back_random_strings_of_any_size)
{
    char *ids[20000];
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        ids[i] = random_string(i % 5000 ? unit_between(0, 40) : 50000);
    }
    Firn__V1__NextIdsResponse response = FIRN__V1__NEXT_IDS_RESPONSE__INIT;
    response.ids = ids;
    response.n_ids = COUNT_OF(ids);

    json_t *list = ids_read_back(&response, COUNT_OF(ids));
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        assert_string_equal(json_string_value(json_array_get(list, i)), ids[i]);
        free(ids[i]);
    }
    json_decref(list);
}

static void TEST(another_parser_reads_back_runs_of_ids)
{
    static int64_t ids[50000];
    for (size_t i = 0; i < COUNT_OF(ids);) {
        /* Half of the runs cross a change in the ninth digit from the end. */
        uint64_t id = (uint64_t)((int64_t)unit_random() >> unit_between(0, 63));
        id = unit_random() % 2 ? id : id / 100000000 * 100000000 - 3;
        for (int64_t left = i == 0 ? 5000 : unit_between(1, 9); left > 0 && i < COUNT_OF(ids);
             left--) {
            ids[i++] = (int64_t)id++;
        }
    }
    ids[1] = INT64_MAX;
    ids[2] = INT64_MIN;
    Firn__V1__NextSnowflakesResponse response = FIRN__V1__NEXT_SNOWFLAKES_RESPONSE__INIT;
    response.ids = ids;
    response.n_ids = COUNT_OF(ids);

    json_t *list = ids_read_back(&response, COUNT_OF(ids));
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        char expected[32];
        snprintf(expected, sizeof expected, "%lld", (long long)ids[i]);
        assert_string_equal(json_string_value(json_array_get(list, i)), expected);
    }
    json_decref(list);
}
