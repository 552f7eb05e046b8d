/* What it takes to get into Redis: its URL, the passwords, and TLS.
 *
 * Password files and the client's certificate are read again for each connection, so they can be
 * replaced while the daemon runs. */
#pragma once

#include <openssl/ssl.h>

#include "base/arena.h"
#include "base/error.h"
#include "config/settings.h"
#include "redis/url.h"

struct event_base;

struct access {
    struct event_base *base;
    const struct redis_settings *settings;
    struct redis_url url;
    SSL_CTX *tls; /* nullptr without TLS */
};

/* What a connection must find at its other end. */
enum peer {
    PEER_PRIMARY,
    PEER_CLUSTER_MEMBER,
    PEER_SENTINEL,
};

struct login {
    const char *username, *password; /* nullptr if not set */
};

/* Checks the settings and reads every file once. Call access_close afterwards, on failure too. */
bool access_open(struct access *access, struct event_base *base,
                 const struct redis_settings *settings, struct error *error);
void access_close(struct access *access);

bool access_login(const struct access *access, enum peer peer, struct arena *arena,
                  struct login *login, struct error *error);

/* A session that verifies `host`, or nullptr. The caller frees it. */
SSL *access_tls_session(const struct access *access, const char *host, struct error *error);

/* OpenSSL's words for one of its error codes. */
const char *access_tls_reason(unsigned long code);
