#include "transport/nng/credentials.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <openssl/pem.h>
#include <openssl/x509.h>

#include "base/memory.h"
#include "transport/tls.h"

static char *read_file(const char *path, struct error *error)
{
    char *text = nullptr;
    size_t capacity = 0;
    FILE *file = fopen(path, "re");
    if (!file || getdelim(&text, &capacity, '\0', file) < 0) {
        error_set(error, STATUS_INVALID_ARGUMENT, "cannot read %s: %s", path, strerror(errno));
        free(text);
        text = nullptr;
    }
    if (file) {
        fclose(file);
    }
    return text;
}

static void free_secret(char *secret)
{
    if (secret) {
        OPENSSL_cleanse(secret, strlen(secret));
        free(secret);
    }
}

static char *take_text(BIO *memory)
{
    char *data;
    int size = (int)BIO_get_mem_data(memory, &data);
    char *text = memory_format("%.*s", size, data);
    BIO_reset(memory);
    return text;
}

static nng_tls_config *new_config(nng_tls_mode mode)
{
    nng_tls_config *config = nullptr;
    nng_tls_config_alloc(&config, mode);
    nng_tls_config_auth_mode(memory_required(config), NNG_TLS_AUTH_MODE_NONE);
    return config;
}

static void make_own_identity(struct credentials *credentials)
{
    EVP_PKEY *key = memory_required(EVP_EC_gen("P-256"));
    X509 *certificate = memory_required(X509_new());
    X509_NAME *name = X509_get_subject_name(certificate);
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const unsigned char *)"firnd self-check",
                               -1, -1, 0);
    X509_set_issuer_name(certificate, name);
    ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1);
    ASN1_TIME_set_string_X509(X509_getm_notBefore(certificate), "19700101000000Z");
    ASN1_TIME_set_string_X509(X509_getm_notAfter(certificate), "99991231235959Z");
    X509_set_pubkey(certificate, key);
    X509_sign(certificate, key, EVP_sha256());

    BIO *memory = memory_required(BIO_new(BIO_s_mem()));
    PEM_write_bio_X509(memory, certificate);
    credentials->own_certificate = take_text(memory);
    PEM_write_bio_PrivateKey(memory, key, nullptr, nullptr, 0, nullptr, nullptr);
    char *key_text = take_text(memory);
    credentials->self_check = new_config(NNG_TLS_MODE_CLIENT);
    nng_tls_config_own_cert(credentials->self_check, credentials->own_certificate, key_text,
                            nullptr);
    free_secret(key_text);
    BIO_free(memory);
    X509_free(certificate);
    EVP_PKEY_free(key);
}

static bool accepted(int result, const char *what, struct error *error)
{
    return result == 0 ||
           error_set(error, STATUS_INVALID_ARGUMENT, "nng's TLS library (%s) cannot use %s: %s",
                     nng_tls_engine_description(), what, nng_strerror(result));
}

static bool load_identity(nng_tls_config *config, const struct tls_settings *settings,
                          struct error *error)
{
    char *certificate = read_file(settings->cert_file, error);
    char *key = certificate ? read_file(settings->key_file, error) : nullptr;
    bool loaded = key && accepted(nng_tls_config_own_cert(config, certificate, key, nullptr),
                                  "this certificate and key (use RSA or ECDSA)", error);
    free_secret(key);
    free(certificate);
    return loaded;
}

static bool require_certificates(nng_tls_config *config, const char *ca_file,
                                 const char *own_certificate, struct error *error)
{
    char *authorities = read_file(ca_file, error);
    if (!authorities) {
        return false;
    }
    char *trusted = memory_format("%s\n%s", authorities, own_certificate);
    bool loaded = accepted(nng_tls_config_ca_chain(config, trusted, nullptr), ca_file, error) &&
                  accepted(nng_tls_config_auth_mode(config, NNG_TLS_AUTH_MODE_REQUIRED),
                           "client certificates", error);
    free(trusted);
    free(authorities);
    return loaded;
}

/* OpenSSL says what is wrong with a file, where nng only says that something is. */
static bool check_files(const struct tls_settings *settings, struct error *error)
{
    struct tls *tls = tls_open(settings, "", error);
    bool usable = tls != nullptr;
    tls_close(tls);
    return usable;
}

bool credentials_load(struct credentials *credentials, const struct tls_settings *settings,
                      struct error *error)
{
    if (strcmp(nng_tls_engine_name(), "none") == 0) {
        return error_set(error, STATUS_UNIMPLEMENTED, "this build of nng has no TLS");
    }
    if (!check_files(settings, error)) {
        return false;
    }
    if (!credentials->self_check) {
        make_own_identity(credentials);
    }
    nng_tls_config *config = new_config(NNG_TLS_MODE_SERVER);
    if (!load_identity(config, settings, error) ||
        (settings->client_ca_file && !require_certificates(config, settings->client_ca_file,
                                                           credentials->own_certificate, error))) {
        nng_tls_config_free(config);
        return false;
    }
    if (credentials->server) {
        nng_tls_config_free(credentials->server);
    }
    credentials->server = config;
    return true;
}

void credentials_release(struct credentials *credentials)
{
    if (credentials->server) {
        nng_tls_config_free(credentials->server);
    }
    if (credentials->self_check) {
        nng_tls_config_free(credentials->self_check);
    }
    free(credentials->own_certificate);
}
