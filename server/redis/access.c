#include "redis/access.h"

#include <string.h>

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "base/memory.h"
#include "config/secret_file.h"

const char *access_tls_reason(unsigned long code)
{
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    return reason ? reason : "unknown TLS error";
}

static bool refuse_file(const char *setting, const char *path, struct error *error)
{
    error_set(error, STATUS_INVALID_ARGUMENT, "%s: cannot use %s: %s", setting, path,
              access_tls_reason(ERR_peek_error()));
    ERR_clear_error();
    return false;
}

static bool use_certificate(SSL *session, const struct redis_settings *settings,
                            struct error *error)
{
    if (!settings->cert_file) {
        return true;
    }
    if (SSL_use_certificate_chain_file(session, settings->cert_file) != 1) {
        return refuse_file("redis.cert_file", settings->cert_file, error);
    }
    const char *key_file = settings->key_file ? settings->key_file : settings->cert_file;
    return (SSL_use_PrivateKey_file(session, key_file, SSL_FILETYPE_PEM) == 1 &&
            SSL_check_private_key(session) == 1) ||
           refuse_file("redis.key_file", key_file, error);
}

SSL *access_tls_session(const struct access *access, const char *host, struct error *error)
{
    SSL *session = memory_required(SSL_new(access->tls));
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host) != 1) {
        SSL_set1_host(session, host);
        SSL_set_tlsext_host_name(session, host);
    }
    ERR_clear_error();
    if (!use_certificate(session, access->settings, error)) {
        SSL_free(session);
        return nullptr;
    }
    return session;
}

static bool open_tls(struct access *access, struct error *error)
{
    const struct redis_settings *settings = access->settings;
    if (!access->url.tls) {
        return !(settings->ca_file || settings->cert_file || settings->key_file) ||
               error_set(error, STATUS_INVALID_ARGUMENT,
                         "TLS files are set for Redis, but redis.url does not start with rediss");
    }
    if (settings->key_file && !settings->cert_file) {
        return error_set(error, STATUS_INVALID_ARGUMENT, "redis.key_file needs redis.cert_file");
    }
    access->tls = memory_required(SSL_CTX_new(TLS_client_method()));
    SSL_CTX_set_min_proto_version(access->tls, TLS1_2_VERSION);
    SSL_CTX_set_verify(access->tls, settings->verify_tls ? SSL_VERIFY_PEER : SSL_VERIFY_NONE,
                       nullptr);
    /* Otherwise an encrypted key would stop the loop to ask the terminal for its passphrase. */
    SSL_CTX_set_default_passwd_cb_userdata(access->tls, "");
    if (!settings->ca_file) {
        SSL_CTX_set_default_verify_paths(access->tls);
    } else if (SSL_CTX_load_verify_locations(access->tls, settings->ca_file, nullptr) != 1) {
        return refuse_file("redis.ca_file", settings->ca_file, error);
    }
    SSL *trial = access_tls_session(access, access->url.endpoints[0].host, error);
    bool usable = trial != nullptr;
    SSL_free(trial);
    return usable;
}

bool access_login(const struct access *access, enum peer peer, struct arena *arena,
                  struct login *login, struct error *error)
{
    const struct redis_settings *settings = access->settings;
    const struct redis_url *url = &access->url;
    const char *prefix = "redis.sentinel_", *file = settings->sentinel_password_file;
    *login = (struct login){settings->sentinel_username, settings->sentinel_password};
    if (peer != PEER_SENTINEL) {
        prefix = "redis.";
        file = settings->password_file;
        login->username = url->username[0] ? url->username : settings->username;
        login->password = url->password[0] ? url->password : settings->password;
    }
    if (file && login->password) {
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "both a password and %spassword_file are set; keep one", prefix);
    }
    if (file) {
        login->password = secret_file_read(file, arena, error);
        if (!login->password) {
            return error_wrap(error, "%spassword_file", prefix);
        }
    }
    return !login->username || login->password ||
           error_set(error, STATUS_INVALID_ARGUMENT,
                     "a Redis user is set without %spassword; in a URL, a lone password is written "
                     "redis://:PASSWORD@HOST",
                     prefix);
}

static bool differ(const char *in_url, const char *setting)
{
    return in_url[0] && setting && strcmp(in_url, setting) != 0;
}

static bool check_logins(const struct access *access, struct error *error)
{
    if (differ(access->url.username, access->settings->username) ||
        differ(access->url.password, access->settings->password)) {
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "redis.url has another login than redis.username and redis.password; "
                         "keep one");
    }
    struct arena arena = {};
    struct login login;
    bool usable = access_login(access, PEER_PRIMARY, &arena, &login, error) &&
                  access_login(access, PEER_SENTINEL, &arena, &login, error);
    arena_release(&arena);
    return usable;
}

bool access_open(struct access *access, struct event_base *base,
                 const struct redis_settings *settings, struct error *error)
{
    access->base = base;
    access->settings = settings;
    access->tls = nullptr;
    if (!redis_url_parse(&access->url, text_of(settings->url), error)) {
        return error_wrap(error, "redis.url");
    }
    return check_logins(access, error) && open_tls(access, error);
}

void access_close(struct access *access)
{
    SSL_CTX_free(access->tls);
}
