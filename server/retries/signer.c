#include "retries/signer.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include "base/memory.h"
#include "base/random.h"
#include "config/secret_file.h"
#include "wire/limits.h"
#include "wire/retry_limits.h"

enum {
    PART_BYTES = 16,
    PART_DIGITS = 2 * PART_BYTES,
    ID_BYTES = 2 * PART_DIGITS + 1,
    MIN_KEY_BYTES = 16,
    MAX_KEYS = 8, /* a forged ID costs one HMAC for each */
};

struct keyring {
    struct text keys[MAX_KEYS];
    size_t count;
    struct arena arena;
};

struct signer {
    const struct settings *settings;
    struct keyring ring;
};

static bool add_key(struct keyring *ring, struct text key, struct error *error)
{
    if (key.size < MIN_KEY_BYTES) {
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "a signing key needs at least %d bytes; `openssl rand -hex 32` makes one",
                         MIN_KEY_BYTES);
    }
    if (ring->count == MAX_KEYS) {
        return error_set(error, STATUS_INVALID_ARGUMENT, "there are more than %d signing keys",
                         MAX_KEYS);
    }
    ring->keys[ring->count++] = key;
    return true;
}

static bool add_keys(struct keyring *ring, struct string_list keys, struct error *error)
{
    for (size_t i = 0; i < keys.count; i++) {
        if (!add_key(ring, text_trim(text_of(keys.items[i])), error)) {
            return false;
        }
    }
    return true;
}

static bool fill(struct keyring *ring, const struct guard_settings *settings, struct error *error)
{
    struct string_list filed = {};
    const char *path = settings->signing_keys_file;
    if ((path && !secret_file_read_list(path, &ring->arena, &filed, error)) ||
        !add_keys(ring, filed, error)) {
        return error_wrap(error, "guard.signing_keys_file");
    }
    if (!add_keys(ring, settings->signing_keys, error)) {
        return error_wrap(error, "guard.signing_keys");
    }
    for (size_t i = 0; i < settings->scope_count; i++) {
        if (settings->scopes[i].signed_ids && ring->count == 0) {
            return error_set(error, STATUS_INVALID_ARGUMENT,
                             "scope \"%s\" has signed_ids, so set guard.signing_keys_file or "
                             "guard.signing_keys",
                             settings->scopes[i].name);
        }
    }
    return true;
}

bool signer_reload(struct signer *signer, struct error *error)
{
    struct keyring ring = {};
    if (!fill(&ring, &signer->settings->guard, error)) {
        arena_release(&ring.arena);
        return false;
    }
    arena_release(&signer->ring.arena);
    signer->ring = ring;
    return true;
}

struct signer *signer_open(const struct settings *settings, struct error *error)
{
    struct signer *signer = memory_zeroed(sizeof *signer);
    signer->settings = settings;
    if (!signer_reload(signer, error)) {
        signer_close(signer);
        return nullptr;
    }
    return signer;
}

void signer_close(struct signer *signer)
{
    arena_release(&signer->ring.arena);
    free(signer);
}

static void write_part(char *digits, const unsigned char *bytes)
{
    static const char hex[] = "0123456789abcdef";
    for (size_t i = 0; i < PART_BYTES; i++) {
        digits[2 * i] = hex[bytes[i] >> 4];
        digits[2 * i + 1] = hex[bytes[i] & 15];
    }
}

struct text signer_nonce(struct arena *arena)
{
    unsigned char bytes[PART_BYTES];
    random_fill(bytes, sizeof bytes);
    char *digits = arena_alloc(arena, PART_DIGITS);
    write_part(digits, bytes);
    return (struct text){digits, PART_DIGITS};
}

/* Writes the whole ID that `key` gives to the digits in `nonce`. */
static void sign(const struct signer *signer, struct text key, const char *scope, const char *nonce,
                 char id[ID_BYTES])
{
    char message[LIMIT_NAME_BYTES + LIMIT_SCOPE_BYTES + PART_DIGITS + 3];
    int size = snprintf(message, sizeof message, "%s\n%s\n%.*s", signer->settings->namespace, scope,
                        PART_DIGITS, nonce);
    assert(size < (int)sizeof message);
    unsigned char digest[EVP_MAX_MD_SIZE];
    memory_required(HMAC(EVP_sha256(), key.data, (int)key.size, (unsigned char *)message,
                         (size_t)size, digest, nullptr));
    memcpy(id, nonce, PART_DIGITS);
    id[PART_DIGITS] = '.';
    write_part(id + PART_DIGITS + 1, digest);
}

char *signer_issue(const struct signer *signer, const char *scope, struct arena *arena,
                   struct error *error)
{
    if (signer->ring.count == 0) {
        error_set(error, STATUS_FAILED_PRECONDITION,
                  "there is no key to sign with; set guard.signing_keys_file or "
                  "guard.signing_keys");
        return nullptr;
    }
    char *id = arena_zeroed(arena, ID_BYTES + 1);
    sign(signer, signer->ring.keys[0], scope, signer_nonce(arena).data, id);
    return id;
}

bool signer_verify(const struct signer *signer, const char *scope, struct text id,
                   struct error *error)
{
    for (size_t i = 0; i < signer->ring.count && id.size == ID_BYTES; i++) {
        char genuine[ID_BYTES];
        sign(signer, signer->ring.keys[i], scope, id.data, genuine);
        if (CRYPTO_memcmp(genuine, id.data, ID_BYTES) == 0) {
            return true;
        }
    }
    return error_set(error, STATUS_INVALID_ARGUMENT,
                     "request_id is not signed for scope \"%s\" by a current key; get one from "
                     "Requests.IssueIds",
                     scope);
}
