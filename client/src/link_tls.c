#include "link_tls.h"

#include <stdlib.h>
#include <string.h>

#include <nng/supplemental/tls/tls.h>

#include "failure.h"

static firn_status trust(nng_tls_config *config, const char *ca_file)
{
    char *authorities;
    firn_status status = credentials_read_pem(&authorities, ca_file);
    if (!status && nng_tls_config_ca_chain(config, authorities, nullptr) != 0) {
        status = FAIL(FIRN_INVALID_ARGUMENT, "cannot use %s as CA certificates", ca_file);
    }
    free(authorities);
    return status;
}

static firn_status identify(nng_tls_config *config, const char *cert_file, const char *key_file)
{
    char *certificate, *key = nullptr;
    firn_status status = credentials_read_pem(&certificate, cert_file);
    status = status ? status : credentials_read_pem(&key, key_file);
    if (!status && nng_tls_config_own_cert(config, certificate, key, nullptr) != 0) {
        status = FAIL(FIRN_INVALID_ARGUMENT,
                      "cannot use %s and %s as a certificate and its unencrypted RSA or ECDSA key",
                      cert_file, key_file);
    }
    if (key) {
        explicit_bzero(key, strlen(key));
    }
    free(key);
    free(certificate);
    return status;
}

static firn_status apply(nng_tls_config *config, nng_dialer dialer, const char *name)
{
    int error = nng_tls_config_auth_mode(config, NNG_TLS_AUTH_MODE_REQUIRED);
    error = error ? error : nng_tls_config_server_name(config, name);
    error = error ? error : nng_dialer_set_ptr(dialer, NNG_OPT_TLS_CONFIG, config);
    return error ? FAIL(FIRN_INTERNAL, "cannot set up TLS: %s", nng_strerror(error)) : FIRN_OK;
}

firn_status link_tls_configure(nng_dialer dialer, const struct server *server,
                               const struct settings *settings)
{
    nng_tls_config *config;
    int error = nng_tls_config_alloc(&config, NNG_TLS_MODE_CLIENT);
    if (error) {
        return FAIL(FIRN_FAILED_PRECONDITION, "nng cannot do TLS here: %s", nng_strerror(error));
    }
    firn_status status = trust(config, settings->ca_file);
    if (!status && settings->cert_file) {
        status = identify(config, settings->cert_file,
                          settings->key_file ? settings->key_file : settings->cert_file);
    }
    if (!status) {
        status = apply(config, dialer,
                       settings->tls_server_name ? settings->tls_server_name : server->host);
    }
    nng_tls_config_free(config);
    return status;
}
