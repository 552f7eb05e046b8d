#include "unit.h"

#include "base/memory.h"
#include "transport/listener.h"

static bool may_listen(const char *host, struct auth_settings auth)
{
    struct settings settings = {.auth = auth};
    struct error error;
    struct features features = {.settings = &settings, .auth = auth_open(&settings.auth, &error)};
    bool allowed = listener_check_exposure(&features, host, &error);
    auth_close(features.auth);
    return allowed;
}

static void TEST(loopback_needs_no_tokens)
{
    static const char *const hosts[] = {"127.0.0.1", "127.9.9.9", "::1", "[::1]", "localhost"};
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        assert_true(may_listen(hosts[i], (struct auth_settings){}));
    }
}

static void TEST(any_other_address_needs_tokens_or_anonymous)
{
    static const char *const hosts[] = {"", "*", "0.0.0.0", "0", "[::]", "192.0.2.127"};
    const char *token = "0123456789abcdef";
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        assert_false(may_listen(hosts[i], (struct auth_settings){}));
        assert_true(may_listen(hosts[i], (struct auth_settings){.anonymous = true}));
        assert_true(may_listen(hosts[i], (struct auth_settings){.tokens = {&token, 1}}));
    }
}
