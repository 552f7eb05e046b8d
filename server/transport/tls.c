#include "transport/tls.h"

#include <stdlib.h>
#include <string.h>

#include <openssl/err.h>

#include "base/memory.h"

struct tls {
    const struct tls_settings *settings;
    const char *protocol;
    SSL_CTX *context;
};

static int choose_protocol(SSL *, const unsigned char **chosen, unsigned char *chosen_size,
                           const unsigned char *offers, unsigned size, void *context)
{
    const struct tls *tls = context;
    size_t wanted = strlen(tls->protocol);
    /* OpenSSL has checked that the offers are a well-formed list of sizes and names. */
    for (unsigned i = 0; i < size; i += 1U + offers[i]) {
        if (offers[i] == wanted && memcmp(&offers[i + 1], tls->protocol, wanted) == 0) {
            *chosen = &offers[i + 1];
            *chosen_size = offers[i];
            return SSL_TLSEXT_ERR_OK;
        }
    }
    return SSL_TLSEXT_ERR_NOACK;
}

/* Without this, OpenSSL would stop the daemon to ask for a passphrase on its terminal. */
static int refuse_passphrase(char *, int, int, void *asked)
{
    *(bool *)asked = true;
    return -1;
}

static bool refuse_file(const char *setting, const char *path, const char *expected,
                        struct error *error)
{
    unsigned long code = ERR_peek_error();
    const char *reason = ERR_reason_error_string(code);
    ERR_clear_error();
    if (ERR_GET_LIB(code) == ERR_LIB_SYS) {
        return error_set(error, STATUS_INVALID_ARGUMENT, "%s: cannot read %s: %s", setting, path,
                         strerror(ERR_GET_REASON(code)));
    }
    return error_set(error, STATUS_INVALID_ARGUMENT, "%s: %s must hold %s (%s)", setting, path,
                     expected, reason ? reason : "it holds none");
}

static bool load_identity(SSL_CTX *context, const struct tls_settings *settings,
                          struct error *error)
{
    if (!settings->cert_file || !settings->key_file) {
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "TLS needs both tls.cert_file and tls.key_file");
    }
    if (!SSL_CTX_use_certificate_chain_file(context, settings->cert_file)) {
        return refuse_file("tls.cert_file", settings->cert_file, "PEM certificates", error);
    }
    bool encrypted = false;
    SSL_CTX_set_default_passwd_cb(context, refuse_passphrase);
    SSL_CTX_set_default_passwd_cb_userdata(context, &encrypted);
    bool loaded = SSL_CTX_use_PrivateKey_file(context, settings->key_file, SSL_FILETYPE_PEM) &&
                  SSL_CTX_check_private_key(context);
    SSL_CTX_set_default_passwd_cb(context, nullptr);
    SSL_CTX_set_default_passwd_cb_userdata(context, nullptr);
    return loaded ||
           refuse_file("tls.key_file", settings->key_file,
                       encrypted ? "a key with no passphrase" : "the certificate's PEM key", error);
}

static bool require_client_certificates(SSL_CTX *context, const char *path, struct error *error)
{
    if (!SSL_CTX_load_verify_locations(context, path, nullptr)) {
        return refuse_file("tls.client_ca_file", path, "PEM certificates", error);
    }
    SSL_CTX_set_client_CA_list(context, SSL_load_client_CA_file(path));
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
    /* Without a name for its sessions, OpenSSL fails every client that tries to resume one. */
    static const unsigned char name[] = "firn";
    SSL_CTX_set_session_id_context(context, name, sizeof name);
    return true;
}

bool tls_reload(struct tls *tls, struct error *error)
{
    ERR_clear_error();
    SSL_CTX *context = memory_required(SSL_CTX_new(TLS_server_method()));
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    /* The suites of TLS 1.2 that HTTP/2 allows. Those of 1.3 are all sound. */
    SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
    /* Idle connections hold no buffers, and resumption is by ticket, so it holds nothing here. */
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_alpn_select_cb(context, choose_protocol, tls);

    const char *client_ca_file = tls->settings->client_ca_file;
    if (!load_identity(context, tls->settings, error) ||
        (client_ca_file && !require_client_certificates(context, client_ca_file, error))) {
        SSL_CTX_free(context);
        return false;
    }
    SSL_CTX_free(tls->context);
    tls->context = context;
    return true;
}

struct tls *tls_open(const struct tls_settings *settings, const char *protocol, struct error *error)
{
    struct tls *tls = memory_zeroed(sizeof *tls);
    *tls = (struct tls){.settings = settings, .protocol = protocol};
    if (!tls_reload(tls, error)) {
        tls_close(tls);
        return nullptr;
    }
    return tls;
}

void tls_close(struct tls *tls)
{
    if (tls) {
        SSL_CTX_free(tls->context);
        free(tls);
    }
}

SSL *tls_session(struct tls *tls)
{
    return memory_required(SSL_new(tls->context));
}
