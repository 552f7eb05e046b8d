#include "unit.h"

#include <string.h>

#include "api/auth.h"
#include "base/memory.h"

#define FIRST "first-0123456789abcdef"
#define SECOND "second-0123456789abcdef"

static struct arena arena;
static struct error error;

static struct auth *open_with(const char *first, const char *second)
{
    static const char *entries[2];
    static struct auth_settings settings = {.tokens.items = entries};
    entries[0] = first;
    entries[1] = second;
    settings.tokens.count = second ? 2 : first ? 1 : 0;
    return auth_open(&settings, &error);
}

static struct caller identify(struct auth *auth, const char *token)
{
    struct caller caller = {};
    if (!auth_identify(auth, text_of(token), &arena, &caller, &error)) {
        assert_int_equal(error.status, STATUS_UNAUTHENTICATED);
    }
    return caller;
}

static void TEST(without_tokens_everyone_is_an_admin)
{
    struct auth *auth = open_with(nullptr, nullptr);
    assert_false(auth_has_tokens(auth));
    assert_int_equal(identify(auth, "").permission, PERMISSION_ADMIN);
    auth_close(auth);
}

static void TEST(only_a_whole_token_gets_its_own_permission)
{
    struct auth *auth = open_with(FIRST, " " SECOND "\tAdmin  # for the deploy job");
    assert_int_equal(identify(auth, FIRST).permission, PERMISSION_USE);
    assert_int_equal(identify(auth, SECOND "\r\n").permission, PERMISSION_ADMIN);
    static const char *const wrong[] = {"", "first-0123456789abcde", (FIRST "0"), (FIRST " admin"),
                                        "FIRST-0123456789ABCDEF"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_int_equal(identify(auth, wrong[i]).permission, PERMISSION_NONE);
    }
    auth_close(auth);
}

static void TEST(a_bound_token_reaches_only_its_scopes)
{
    struct auth *auth = open_with(FIRST " scope=Payments scope=a:b", SECOND " use");
    struct caller bound = identify(auth, FIRST);
    struct caller unbound = identify(auth, SECOND);
    auth_close(auth);
    assert_true(auth_allows_scope(&bound, "payments"));
    assert_true(auth_allows_scope(&bound, "a:b"));
    static const char *const others[] = {"", "pay", "payments2", "a", "payments\na:b"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        assert_false(auth_allows_scope(&bound, others[i]));
        assert_true(auth_allows_scope(&unbound, others[i]));
    }
}

static void TEST(a_bad_entry_is_located_and_never_quoted)
{
    static const char *const entries[] = {
        "0123456789",           ("admin " SECOND),  (SECOND ":admin"),
        (SECOND " use admin"),  (SECOND " scope="), (SECOND " scope=a,b"),
        (SECOND " 0123456789"), (FIRST " admin"),   "Scope=payments-0123456789",
    };
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        assert_null(open_with(FIRST, entries[i]));
        assert_contains(error.message, "auth.tokens, token 2: ");
        assert_null(strstr(error.message, "0123456789"));
    }
}

static void TEST(a_reload_takes_a_good_file_and_survives_a_bad_one)
{
    const char *path = unit_file(text_of("\xEF\xBB\xBF" FIRST " admin\r\n\r\n# no more"));
    struct auth_settings settings = {.tokens_file = path};
    struct auth *auth = auth_open(&settings, &error);

    static const char *const bad[] = {"", SECOND "\nshort\n"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        unit_file(text_of(bad[i]));
        assert_false(auth_reload(auth, &error));
        assert_contains(error.message, path);
        assert_int_equal(identify(auth, FIRST).permission, PERMISSION_ADMIN);
        assert_int_equal(identify(auth, SECOND).permission, PERMISSION_NONE);
    }
    unit_file(text_of(SECOND));
    assert_true(auth_reload(auth, &error));
    assert_int_equal(identify(auth, FIRST).permission, PERMISSION_NONE);
    assert_int_equal(identify(auth, SECOND).permission, PERMISSION_USE);
    auth_close(auth);
}

static void TEST(takes_a_token_only_from_the_bearer_scheme)
{
    assert_string_equal(auth_bearer_token(text_of(" bEARER   abc")).data, "abc");
    assert_int_equal(auth_bearer_token(text_of("Bearerabc")).size, 0);
    assert_int_equal(auth_bearer_token(text_of("Digest abc")).size, 0);
    assert_int_equal(auth_bearer_token(text_of("Bearer ")).size, 0);
}
