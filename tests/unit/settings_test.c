#include "unit.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "config/settings.h"

#define WORDS(...) ((char *[]){__VA_ARGS__ __VA_OPT__(, ) nullptr})
#define FLAGS(...) WORDS("firnd", __VA_ARGS__)

static struct settings settings;
static enum command command;
static struct error error;

static bool load(char **flags, char **variables)
{
    int count = 0;
    while (flags[count]) {
        count++;
    }
    settings_release(&settings);
    return settings_load(&settings, &command, count, flags, variables, &error);
}

static void loads(char **flags, char **variables)
{
    if (!load(flags, variables)) {
        fail_msg("%s", error.message);
    }
}

static void refuses(char **flags, char **variables, const char *message)
{
    assert_false(load(flags, variables));
    assert_contains(error.message, message);
}

static const struct settings *with(char *assignment)
{
    loads(FLAGS("--dev", "--set", assignment), WORDS());
    return &settings;
}

static void refuses_value(char *assignment, const char *message)
{
    refuses(FLAGS("--dev", "--set", assignment), WORDS(), message);
}

static void TEST(the_defaults_are_safe)
{
    loads(FLAGS("--dev"), WORDS());
    assert_int_equal(command, COMMAND_SERVE);
    assert_string_equal(settings.listen.items[0], "tcp://127.0.0.1:7470");
    assert_string_equal(settings.http, "127.0.0.1:7471");
    assert_false(settings.auth.anonymous);
    assert_true(settings.redis.verify_tls);
    assert_int_equal(settings.layout.datacenter, SETTING_UNSET);
    assert_int_equal(settings.layout.slots.last, SETTING_UNSET);
    char pid[16];
    snprintf(pid, sizeof pid, "-%d", getpid());
    assert_contains(settings.instance, pid);
}

static void TEST(serving_needs_exactly_one_redis)
{
    refuses(WORDS("firnd"), WORDS(), "no Redis is set");
    refuses(FLAGS("--dev"), WORDS("FIRN_REDIS_URL=redis://x"), "leave one of them out");
    loads(FLAGS("--check"), WORDS());
    assert_int_equal(command, COMMAND_CHECK);
}

static void TEST(flags_beat_variables_which_beat_the_file)
{
    const char *file = "min_slots = 2; min_block = 2; datacenter = 2; listen = [\"a\", \"b\"];";
    char config[64];
    snprintf(config, sizeof config, "FIRN_CONFIG=%s", unit_file(text_of(file)));
    loads(FLAGS("--set=datacenter=4", "--dev"),
          WORDS("FIRN_MIN_BLOCK=3", "FIRN_DATACENTER=3", "FIRN_LISTEN=c", config));
    assert_int_equal(settings.min_slots, 2);
    assert_int_equal(settings.min_block, 3);
    assert_int_equal(settings.layout.datacenter, 4);
    assert_int_equal(settings.listen.count, 1);
}

static void TEST(listeners_add_up_or_turn_off)
{
    loads(FLAGS("--dev", "--listen", "a, b", "--http", "OFF", "--listen=c"), WORDS());
    assert_int_equal(settings.listen.count, 3);
    assert_string_equal(settings.listen.items[1], "b");
    assert_null(settings.http);
    assert_int_equal(with("listen=off")->listen.count, 0);
    refuses(FLAGS("--dev", "--listen=off", "--http=off", "--grpc=off"), WORDS(), "all off");
}

static void TEST(bad_flags_are_named)
{
    refuses(FLAGS("--redis"), WORDS(), "--redis needs a value");
    refuses(FLAGS("--namespace", "--dev"), WORDS(), "--namespace needs a value");
    refuses(FLAGS("--max-slots", "3"), WORDS(), "did you mean --set max_slots=VALUE?");
    refuses(FLAGS("--frobnicate"), WORDS(), "unknown flag --frobnicate");
    refuses(FLAGS("--set", "drain"), WORDS(), "KEY=VALUE");
    refuses(FLAGS("--config=a", "--config=b"), WORDS(), "only once");
}

static void TEST(help_works_whatever_the_variables)
{
    loads(FLAGS("--help"), WORDS("FIRN_NONSENSE=1"));
    assert_int_equal(command, COMMAND_HELP);
}

static void TEST(variables_reach_named_groups)
{
    loads(FLAGS("--dev"), WORDS("FIRN_GUARD_SCOPES_CARD_PAYMENTS_SIGNED_IDS=yes",
                                "FIRN_GUARD_CLAIM=5s", "FIRN_FORMATS_MY_KIND={uuid7}"));
    assert_string_equal(settings.guard.scopes[0].name, "card_payments");
    assert_true(settings.guard.scopes[0].signed_ids);
    assert_int_equal(settings.guard.scopes[0].claim_ms, 5000);
    assert_string_equal(settings.formats[0].name, "my_kind");
    assert_string_equal(settings.formats[0].origin, "FIRN_FORMATS_MY_KIND");
}

static void TEST(an_unknown_variable_gets_the_nearest)
{
    refuses(FLAGS("--dev"), WORDS("FIRN_DATACENTRE=1"),
            "unknown variable FIRN_DATACENTRE; did you mean FIRN_DATACENTER?");
    refuses(FLAGS("--dev"), WORDS("FIRN_REDIS=x"), "did you mean FIRN_REDIS_URL?");
    refuses(FLAGS("--dev"), WORDS("FIRN_REDIS_PORT=6379"), "unknown variable");
    refuses(FLAGS("--dev"), WORDS("FIRN_=1"), "unknown variable");
}

static void TEST(the_variables_of_kubernetes_and_the_client_are_tolerated)
{
    loads(FLAGS("--dev"),
          WORDS("FIRN_PORT=tcp://10.0.0.1:7470", "FIRN_PORT_7470_TCP=tcp://10.0.0.1:7470",
                "FIRN_PORT_7470_TCP_ADDR=10.0.0.1", "FIRN_SERVICE_HOST=10.0.0.1",
                "FIRN_SERVICE_PORT=7470", "FIRN_SERVICE_PORT_HTTP=7471",
                "FIRN_REDIS_PORT=tcp://10.0.0.2:6379", "FIRN_REDIS_SERVICE_HOST=10.0.0.2",
                "FIRN_SERVER=tcp://firn:7470", "FIRN_TOKEN=x", "FIRN_TEST_SEED=1", "FIRNS=1"));
}

static void TEST(an_empty_value_does_not_unset_a_safeguard)
{
    refuses(FLAGS("--dev"), WORDS("FIRN_DATACENTER="), "FIRN_DATACENTER: datacenter: it is empty");
    refuses(FLAGS("--dev"), WORDS("FIRN_AUTH_TOKENS= "), "it is empty");
    refuses_value("tls.cert_file=", "it is empty");
    assert_null(with("redis.password=")->redis.password);
}

static void TEST(a_password_loses_only_its_line_end)
{
    assert_string_equal(with("redis.password= a b \r\n")->redis.password, " a b ");
}

/* Two namespaces would issue the same IDs. */
static void TEST(letter_case_does_not_make_another_namespace)
{
    assert_string_equal(with("namespace= Orders ")->namespace, "orders");
}

static void TEST(errors_do_not_quote_secrets)
{
    assert_false(load(FLAGS("redis://:hunter2@host"), WORDS()));
    assert_null(strstr(error.message, "hunter2"));
    assert_false(load(FLAGS("--dev"), WORDS("FIRN_AUTH_TOKENS=hunter2\x01")));
    assert_null(strstr(error.message, "hunter2"));
    assert_false(load(FLAGS("--dev", "--set", "redis.pasword=hunter2"), WORDS()));
    assert_null(strstr(error.message, "hunter2"));
}

static void TEST(durations_and_sizes_have_units)
{
    assert_int_equal(with("drain=0")->drain_ms, 0);
    assert_int_equal(with("drain=1.1 S")->drain_ms, 1100);
    assert_int_equal(with("max_lag=90m")->max_lag_ms, 5400000);
    assert_int_equal(with("guard.retention=400d")->guard.retention_ms, 34560000000);
    assert_int_equal(with("guard.cache_size=2mib")->guard.cache_bytes, 2 << 20);
    assert_int_equal(with("guard.cache_size=2 MB")->guard.cache_bytes, 2000000);
    refuses_value("drain=5", "needs a unit");
    refuses_value("max_lag=1M", "minutes or months");
    refuses_value("drain=0.5ms", "is not a duration");
    refuses_value("drain=-1s", "is not a duration");
    refuses_value("drain=1e3s", "is not a duration");
    refuses_value("drain=99999999999999999999999d", "is not a duration");
    refuses_value("drain=2h", "must be from 0 to 3600000 ms");
    refuses_value("guard.cache_size=8m", "is not a size");
}

static void TEST(an_epoch_is_milliseconds_or_a_date)
{
    assert_int_equal(with("epoch=2024-01-01")->layout.epoch_ms, 1704067200000);
    assert_int_equal(with("epoch=2024-01-01 07:00:00+07:00")->layout.epoch_ms, 1704067200000);
    assert_int_equal(with("epoch=2010-11-04T01:42:54.657Z")->layout.epoch_ms, 1288834974657);
    assert_int_equal(with("epoch=2024-01-01t00:00:00.500000z")->layout.epoch_ms, 1704067200500);
    assert_int_equal(with("epoch=0")->layout.epoch_ms, 0);
    refuses_value("epoch=1704067200", "if it is seconds");
    refuses_value("epoch=20240101", "too small");
    refuses_value("epoch=2024-01-01T00:00:00", "with its zone");
    refuses_value("epoch=2024-01-01T00:00:00.0001Z", "is not a date");
    refuses_value("epoch=2023-02-29", "is not a date");
    refuses_value("epoch=01/02/2024", "is not a date");
}

static void TEST(slots_are_a_rising_range)
{
    assert_int_equal(with("slots=512 - 767")->layout.slots.first, 512);
    assert_int_equal(settings.layout.slots.last, 767);
    assert_int_equal(with("slots=5")->layout.slots.last, 5);
    refuses_value("slots=7-5", "rising range");
    refuses_value("slots=5-", "rising range");
    refuses_value("slots=-5-7", "rising range");
    refuses_value("slots=1,2", "rising range");
}

static void TEST(other_bad_values_name_the_cause)
{
    refuses_value("log.level=loud", "not one of debug|info|warning|error");
    refuses_value("auth.anonymous=maybe", "neither true nor false");
    refuses_value("namespace=a{b}", "a name is up to 64");
    refuses_value("formats.a b=x", "a name is up to 64");
    refuses_value("instance=a\nb", "control character");
    refuses_value("min_slots=129", "more than max_slots");
    refuses_value("machines.m.transitions=a->b", "machines.m needs an initial state");
    refuses_value("machines.m.initial=a", "a transition that leaves it");
    refuses_value("machines.m.transitions=a->b->c", "is not one transition");
}
