#include <string.h>

#include "base/memory.h"
#include "redis/greeting.h"
#include "redis/keyslot.h"
#include "redis/refusal.h"
#include "unit.h"

static unsigned slot(const char *key)
{
    return keyslot_of(text_of(key));
}

static void TEST(slots_follow_the_cluster_specification)
{
    assert_int_equal(slot("123456789"), 0x31c3);
    assert_int_equal(slot("{user1000}.following"), slot("user1000"));
    assert_int_equal(slot("foo{{bar}}zap"), slot("{bar"));
    assert_int_equal(slot("foo{bar}{zap}"), slot("bar"));
    assert_int_not_equal(slot("foo{}{bar}"), slot("bar"));
    assert_int_not_equal(slot("foo{}{bar}"), slot(""));
}

static void TEST(an_error_is_known_by_its_first_word_alone)
{
    static const struct {
        const char *message;
        enum status status;
        enum remedy remedy;
    } cases[] = {
        {"LOADING Redis is loading the dataset in memory", STATUS_UNAVAILABLE, REMEDY_NONE},
        {"LOADING Valkey is loading the dataset in memory", STATUS_UNAVAILABLE, REMEDY_NONE},
        {"MISCONF Errors writing to the AOF file", STATUS_UNAVAILABLE, REMEDY_NONE},
        {"NOSCRIPT", STATUS_UNAVAILABLE, REMEDY_LOAD_SCRIPT},
        {"READONLY You can't write", STATUS_UNAVAILABLE, REMEDY_FIND_PRIMARY},
        {"CLUSTERDOWN The cluster is down", STATUS_UNAVAILABLE, REMEDY_REFRESH_CLUSTER},
        {"BUSYKEY Target key name already exists.", STATUS_INTERNAL, REMEDY_NONE},
        {"ERR user_script:1: NOSCRIPT", STATUS_INTERNAL, REMEDY_NONE},
        {"", STATUS_INTERNAL, REMEDY_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        assert_int_equal(refusal_read(cases[i].message, &error), cases[i].remedy);
        assert_int_equal(error.status, cases[i].status);
    }
}

static void TEST(a_password_that_the_server_quotes_stays_out_of_the_message)
{
    char text[] = "ERR unknown command 'AUTH', with args beginning with: 'hunter2' ";
    redisReply reply = {.type = REDIS_REPLY_ERROR, .str = text, .len = sizeof text - 1};
    struct greeting greeting = {.auth = true, .hello = true};
    struct error error;
    assert_false(greeting_read(&greeting, &reply, &error));
    assert_contains(error.message, "unknown command");
    assert_null(strstr(error.message, "hunter2"));
}
