#include "config/environment.h"

#include <fnmatch.h>
#include <string.h>

#include "base/memory.h"
#include "config/store.h"

#define CONFIG_ASSIGNMENT KEY_VARIABLE_PREFIX "CONFIG="

/* clang-format off */
static const char *const foreign_names[] = {
    "FIRN_CONFIG",
    /* The client's, which may well be set in the same shell. */
    "FIRN_SERVER", "FIRN_SERVER_NAME", "FIRN_TOKEN", "FIRN_TOKEN_FILE", "FIRN_CA_FILE",
    "FIRN_CERT_FILE", "FIRN_KEY_FILE", "FIRN_TIMEOUT", "FIRN_ATTEMPT",
    /* The test suite's. */
    "FIRN_TEST_*",
    /* Kubernetes adds these for a Service named firn, firn-redis or the like. */
    "*_SERVICE_HOST", "*_SERVICE_PORT", "*_SERVICE_PORT_*", "*_PORT_[0-9]*_*",
};
/* clang-format on */

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_someone_elses(const char *name, const char *value)
{
    for (size_t i = 0; i < COUNT_OF(foreign_names); i++) {
        if (fnmatch(foreign_names[i], name, 0) == 0) {
            return true;
        }
    }
    /* Kubernetes's FIRN_REDIS_PORT=tcp://10.0.0.1:6379, but not a mistaken FIRN_REDIS_PORT=6379. */
    return fnmatch("*_PORT", name, 0) == 0 && strstr(value, "://");
}

const char *environment_config_path(char **environment)
{
    for (; *environment; environment++) {
        if (starts_with(*environment, CONFIG_ASSIGNMENT)) {
            return *environment + strlen(CONFIG_ASSIGNMENT);
        }
    }
    return nullptr;
}

bool environment_apply(struct settings *settings, char **environment, struct error *error)
{
    for (; *environment; environment++) {
        const char *equals = strchr(*environment, '=');
        if (!equals || !starts_with(*environment, KEY_VARIABLE_PREFIX)) {
            continue;
        }
        struct text spelt = {*environment, (size_t)(equals - *environment)};
        const char *name = arena_string(&settings->arena, spelt);
        struct key key;
        if (!is_someone_elses(name, equals + 1) &&
            !(key_find(name, KEY_VARIABLE, &key, error) &&
              store_text(settings, key, equals + 1, name, error))) {
            return false;
        }
    }
    return true;
}
