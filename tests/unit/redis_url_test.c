#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "redis/url.h"
#include "unit.h"

static struct redis_url parsed(const char *text)
{
    struct redis_url url;
    struct error error;
    if (!redis_url_parse(&url, text_of(text), &error)) {
        fail_msg("%s: %s", text, error.message);
    }
    return url;
}

static void assert_endpoint(const struct redis_url *url, size_t index, const char *name)
{
    assert_true(index < url->endpoint_count);
    assert_string_equal(redis_endpoint_name(&url->endpoints[index]).text, name);
}

static void TEST(reads_one_server)
{
    struct redis_url url = parsed("redis://cache.internal");
    assert_endpoint(&url, 0, "cache.internal:6379");
    assert_true(url.topology == REDIS_SINGLE && !url.tls && url.database == 0);
    assert_string_equal(url.password, "");

    url = parsed("rediss://firn:secret@[fd00::1]:6380/12");
    assert_endpoint(&url, 0, "[fd00::1]:6380");
    assert_true(url.tls && url.database == 12);
    assert_string_equal(url.username, "firn");
    assert_string_equal(url.password, "secret");
}

static void TEST(reads_a_socket)
{
    struct redis_url url = parsed("unix:///run/my%20redis@1.sock?db=3");
    assert_endpoint(&url, 0, "/run/my redis@1.sock");
    assert_int_equal(url.database, 3);

    url = parsed("unix://:secret@/run/redis.sock");
    assert_endpoint(&url, 0, "/run/redis.sock");
    assert_string_equal(url.password, "secret");
}

static void TEST(reads_sentinels_and_clusters)
{
    struct redis_url url = parsed("rediss-sentinel://a,b:1,[::1]/main/2");
    assert_true(url.topology == REDIS_SENTINEL && url.tls && url.database == 2);
    assert_endpoint(&url, 0, "a:26379");
    assert_endpoint(&url, 1, "b:1");
    assert_endpoint(&url, 2, "[::1]:26379");
    assert_string_equal(url.primary_name, "main");

    url = parsed("redis-cluster://a,a:7001");
    assert_true(url.topology == REDIS_CLUSTER && !url.tls && url.endpoint_count == 2);
    assert_endpoint(&url, 0, "a:6379");
}

static void TEST(takes_a_url_as_people_type_it)
{
    struct redis_url url = parsed("  Redis-Cluster://a:1, b:2,/\r\n");
    assert_int_equal(url.endpoint_count, 2);
    assert_endpoint(&url, 1, "b:2");
    assert_string_equal(parsed("redis://:p@s/s?w#o:rd@host/1").password, "p@s/s?w#o:rd");
}

static void TEST(any_escaped_password_comes_back_whole)
{
    for (int round = 0; round < 2000; round++) {
        char password[33] = "", text[128] = "redis://:";
        size_t used = strlen(text);
        for (int64_t i = unit_between(0, 31); i >= 0; i--) {
            password[i] = (char)unit_between(1, 255);
        }
        for (const char *byte = password; *byte; byte++) {
            used += (size_t)sprintf(text + used, round % 2 ? "%%%02x" : "%%%02X", *byte & 0xff);
        }
        snprintf(text + used, sizeof text - used, "@host");
        assert_string_equal(parsed(text).password, password);
    }
}

static void TEST(names_the_fault_and_never_the_secret)
{
    static const char *const cases[][2] = {
        {"", "must start with redis://"},
        {"localhost:6379", "must start with redis://"},
        {"http://:hunter2@host", "must start with redis://"},
        {"redis://", "a host must be"},
        {"redis://:hunter2", "a host must be"},
        {"redis://::1", "[IPv6]"},
        {"redis://[%1]", "[IPv6]"},
        {"redis://[::1", "[IPv6]"},
        {"redis://[::1]80", "[IPv6]"},
        {"redis://firn:hunter2", "port must be a number"},
        {"redis://host:", "port must be a number"},
        {"redis://host:0", "port must be a number"},
        {"redis://host:65536", "port must be a number"},
        {"redis://host:4294973675", "port must be a number"},
        {"redis://host/hunter2", "database must be a number"},
        {"redis://host/-1", "database must be a number"},
        {"redis://host/1?db=2", "given twice"},
        {"redis://host?password=hunter2", "only option"},
        {"redis://:hunter2%@host", "%25"},
        {"redis://:hunter2%00@host", "bad % escape"},
        {"redis://a,b", "several hosts"},
        {"redis-sentinel://a,b", "primary's name is missing"},
        {"redis-sentinel://a,A:26379/main", "listed twice"},
        {"redis-cluster://a/1", "only database 0"},
        {"unix://redis.sock", "must be absolute"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct redis_url url;
        struct error error;
        assert_false(redis_url_parse(&url, text_of(cases[i][0]), &error));
        assert_contains(error.message, cases[i][1]);
        assert_null(strstr(error.message, "hunter2"));
    }
}

static void TEST(refuses_what_is_past_its_limits)
{
    struct redis_url url;
    struct error error;
    char text[512];
    snprintf(text, sizeof text, "unix:///%0106d", 0);
    assert_int_equal(strlen(parsed(text).endpoints[0].host), 107);
    snprintf(text, sizeof text, "unix:///%0107d", 0);
    assert_false(redis_url_parse(&url, text_of(text), &error));
    assert_contains(error.message, "longer than 107 bytes");

    int used = sprintf(text, "redis-cluster://");
    for (int i = 0; i <= REDIS_MAX_ENDPOINTS; i++) {
        used += sprintf(text + used, "h%d,", i);
    }
    assert_false(redis_url_parse(&url, text_of(text), &error));
    assert_contains(error.message, "more than 32 hosts");
}
