#include "settings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "failure.h"
#include "wire/limits.h"

enum {
    DEFAULT_MAX_AGE_MS = 1000,
    /* Of the first release. Later ones add fields at the end. */
    SMALLEST_OPTIONS_SIZE = offsetof(firn_options, tls_server_name) + sizeof(const char *)
};

/* nullptr if there is no value, or only spaces. */
static const char *given_or_variable(const char *given, const char *variable)
{
    const char *value = given || !variable ? given : secure_getenv(variable);
    return text_trim(text_of(value)).size > 0 ? value : nullptr;
}

static bool copy_value(char **copy, const char *given, const char *variable)
{
    struct text value = text_trim(text_of(given_or_variable(given, variable)));
    *copy = value.size > 0 ? strndup(value.data, value.size) : nullptr;
    return *copy || value.size == 0;
}

static firn_status load_servers(struct settings *settings, const char *given)
{
    const char *list = given ? given : given_or_variable(nullptr, "FIRN_SERVER");
    for (list = list ? list : "127.0.0.1"; *list; list += *list != '\0') {
        size_t size = strcspn(list, ",\n");
        struct text entry = text_trim((struct text){list, size});
        list += size;
        if (entry.size == 0) {
            continue;
        }
        if (settings->server_count == SERVERS_MAX) {
            return FAIL(FIRN_INVALID_ARGUMENT, "more than %d servers are listed", SERVERS_MAX);
        }
        firn_status status = server_parse(&settings->servers[settings->server_count++], entry);
        if (status) {
            return status;
        }
    }
    return settings->server_count ? FIRN_OK
                                  : FAIL(FIRN_INVALID_ARGUMENT, "the list of servers is empty");
}

static firn_status load_token(struct settings *settings, const firn_options *options)
{
    bool given = options->token || options->token_file;
    const char *token = given_or_variable(options->token, given ? nullptr : "FIRN_TOKEN");
    if (!copy_value(&settings->token_file, options->token_file,
                    given ? nullptr : "FIRN_TOKEN_FILE")) {
        return FAIL_NO_MEMORY();
    }
    if (token && settings->token_file) {
        return FAIL(FIRN_INVALID_ARGUMENT, "both a token and a token file are set: choose one");
    }
    if (token) {
        return credentials_parse_token(&settings->token, token,
                                       given ? "the token option" : "FIRN_TOKEN");
    }
    return settings->token_file ? credentials_read_token(&settings->token, settings->token_file)
                                : FIRN_OK;
}

static firn_status check_pem(const char *path)
{
    char *pem = nullptr;
    firn_status status = path ? credentials_read_pem(&pem, path) : FIRN_OK;
    free(pem);
    return status;
}

static firn_status load_tls(struct settings *settings, const firn_options *options)
{
    bool used = false;
    for (size_t i = 0; i < settings->server_count; i++) {
        used |= settings->servers[i].scheme == SCHEME_TLS;
    }
    if (!used) {
        /* The environment may be meant for other servers, but an option is meant for these. */
        return options->ca_file || options->cert_file
                   ? FAIL(FIRN_INVALID_ARGUMENT,
                          "a certificate file is given, but no server's URL starts with tls+tcp://")
                   : FIRN_OK;
    }
    if (!copy_value(&settings->ca_file, options->ca_file, "FIRN_CA_FILE") ||
        !copy_value(&settings->cert_file, options->cert_file, "FIRN_CERT_FILE") ||
        !copy_value(&settings->key_file, options->key_file, "FIRN_KEY_FILE") ||
        !copy_value(&settings->tls_server_name, options->tls_server_name, "FIRN_SERVER_NAME") ||
        (!settings->ca_file && !copy_value(&settings->ca_file, FIRN_SYSTEM_CA_FILE, nullptr))) {
        return FAIL_NO_MEMORY();
    }
    if (settings->key_file && !settings->cert_file) {
        return FAIL(FIRN_INVALID_ARGUMENT, "a key file is set without its certificate file");
    }
    firn_status status = check_pem(settings->ca_file);
    status = status ? status : check_pem(settings->cert_file);
    return status ? status : check_pem(settings->key_file);
}

firn_status settings_load(struct settings *settings, const char *servers,
                          const firn_options *options)
{
    firn_options known = FIRN_OPTIONS_INIT;
    if (options && options->size < SMALLEST_OPTIONS_SIZE) {
        return FAIL(FIRN_INVALID_ARGUMENT, "options must start as FIRN_OPTIONS_INIT");
    }
    if (options) {
        memcpy(&known, options, MIN(options->size, sizeof known));
    }
    settings->timeout_ms = known.timeout_ms ? known.timeout_ms : DEFAULT_TIMEOUT_MS;
    settings->max_age_ms = known.max_age_ms ? known.max_age_ms : DEFAULT_MAX_AGE_MS;
    settings->no_cache = known.no_cache;

    firn_status status = load_servers(settings, servers);
    status = status ? status : load_token(settings, &known);
    return status ? status : load_tls(settings, &known);
}

void settings_free(struct settings *settings)
{
    explicit_bzero(&settings->token, sizeof settings->token);
    free(settings->token_file);
    free(settings->ca_file);
    free(settings->cert_file);
    free(settings->key_file);
    free(settings->tls_server_name);
}
