#include "api/auth.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "base/memory.h"
#include "config/secret_file.h"

#define SPACES " \t"
#define SCOPE_WORD "scope="
#define TOKEN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~+/="

/* Digests are all of one size, so comparing them tells nothing of a token's length either. */
struct grant {
    unsigned char digest[SHA256_DIGEST_LENGTH];
    struct caller caller;
};

struct grants {
    struct grant *items;
    size_t count;
    struct arena arena;
};

struct auth {
    const struct auth_settings *settings;
    EVP_MD *sha256;
    pthread_mutex_t mutex;
    struct grants grants;
};

static void digest_token(const struct auth *auth, struct text token, unsigned char *digest)
{
    if (!EVP_Digest(token.data, token.size, digest, nullptr, auth->sha256, nullptr)) {
        abort();
    }
}

/* Takes as long whichever grant matches, and however nearly. */
static const struct grant *find_grant(const struct grants *grants, const unsigned char *digest)
{
    const struct grant *found = nullptr;
    for (size_t i = 0; i < grants->count; i++) {
        const struct grant *grant = &grants->items[i];
        found = CRYPTO_memcmp(grant->digest, digest, sizeof grant->digest) == 0 ? grant : found;
    }
    return found;
}

static bool names_scope(const char *word)
{
    return strncasecmp(word, SCOPE_WORD, strlen(SCOPE_WORD)) == 0;
}

/* The permission is PERMISSION_NONE unless it is stated. No message quotes a word: a slip of the
 * keyboard could put part of the token there. */
static bool parse_rights(char *words, struct arena *arena, struct caller *caller,
                         struct error *error)
{
    enum permission stated = PERMISSION_NONE;
    char *rest = nullptr;
    for (char *word = strtok_r(words, SPACES, &rest); word && *word != '#';
         word = strtok_r(nullptr, SPACES, &rest)) {
        const size_t prefix = strlen(SCOPE_WORD);
        if (!stated && strcasecmp(word, "use") == 0) {
            stated = PERMISSION_USE;
        } else if (!stated && strcasecmp(word, "admin") == 0) {
            stated = PERMISSION_ADMIN;
        } else if (names_scope(word) && word[prefix] != '\0' && !strchr(word, ',')) {
            caller->scopes =
                arena_format(arena, "%s%s\n", caller->scopes ? caller->scopes : "", word + prefix);
        } else {
            return error_set(error, STATUS_INVALID_ARGUMENT,
                             "a token may be followed only by \"use\" or \"admin\", and by "
                             "\"scope=NAME\" once for each scope");
        }
    }
    caller->permission = stated;
    return true;
}

/* A long scope looks like a token, and one that anybody could guess. So "scope=NAME" never is one,
 * and neither is a word that may be the rest of "scope=A,B", cut at its comma. */
static bool add_grant(const struct auth *auth, struct grants *grants, const char *entry,
                      bool may_be_scope, struct error *error)
{
    entry += strspn(entry, SPACES);
    struct text token = {entry, strcspn(entry, SPACES)};
    if (token.size < AUTH_MIN_TOKEN_BYTES || token.size > AUTH_MAX_TOKEN_BYTES ||
        strspn(entry, TOKEN_CHARACTERS) < token.size || names_scope(entry)) {
        return error_set(
            error, STATUS_INVALID_ARGUMENT,
            "write TOKEN [use|admin] [scope=NAME]..., where TOKEN is %d to %d letters, "
            "digits or - . _ ~ + / = (`openssl rand -hex 24` makes one)",
            AUTH_MIN_TOKEN_BYTES, AUTH_MAX_TOKEN_BYTES);
    }
    struct grant grant = {};
    digest_token(auth, token, grant.digest);
    if (find_grant(grants, grant.digest)) {
        return error_set(error, STATUS_INVALID_ARGUMENT, "this token is listed twice");
    }
    char *words = arena_string(&grants->arena, text_of(entry + token.size));
    if (!parse_rights(words, &grants->arena, &grant.caller, error)) {
        return false;
    }
    if (grant.caller.permission == PERMISSION_NONE) {
        if (may_be_scope) {
            return error_set(
                error, STATUS_INVALID_ARGUMENT,
                "this could be a token or another scope; add \"use\" or \"admin\" to a "
                "token, and write \"scope=NAME\" for each scope, with no comma");
        }
        grant.caller.permission = PERMISSION_USE;
    }
    grants->items[grants->count++] = grant;
    return true;
}

static bool add_grants(const struct auth *auth, struct grants *grants, struct string_list entries,
                       const char *source, bool cut_at_commas, struct error *error)
{
    for (size_t i = 0; i < entries.count; i++) {
        bool may_be_scope =
            cut_at_commas && i > 0 && grants->items[grants->count - 1].caller.scopes;
        if (!add_grant(auth, grants, entries.items[i], may_be_scope, error)) {
            return error_wrap(error, "%s, token %zu", source, i + 1);
        }
    }
    return true;
}

static bool load_grants(const struct auth *auth, struct grants *grants, struct arena *scratch,
                        struct error *error)
{
    const struct auth_settings *settings = auth->settings;
    struct string_list lines = {};
    if (settings->tokens_file &&
        !secret_file_read_list(settings->tokens_file, scratch, &lines, error)) {
        return error_wrap(error, "auth.tokens_file");
    }
    size_t count = settings->tokens.count + lines.count;
    if (count > AUTH_MAX_TOKENS) {
        return error_set(error, STATUS_INVALID_ARGUMENT, "there are %zu tokens; the most is %d",
                         count, AUTH_MAX_TOKENS);
    }
    grants->items = arena_alloc(&grants->arena, count * sizeof *grants->items);
    return add_grants(auth, grants, settings->tokens, "auth.tokens", true, error) &&
           add_grants(auth, grants, lines, settings->tokens_file, false, error);
}

bool auth_reload(struct auth *auth, struct error *error)
{
    struct arena scratch = {};
    struct grants grants = {};
    bool loaded = load_grants(auth, &grants, &scratch, error);
    if (loaded) {
        pthread_mutex_lock(&auth->mutex);
        struct grants old = auth->grants;
        auth->grants = grants;
        pthread_mutex_unlock(&auth->mutex);
        grants = old;
    }
    arena_release(&grants.arena);
    arena_release(&scratch);
    return loaded;
}

struct auth *auth_open(const struct auth_settings *settings, struct error *error)
{
    struct auth *auth = memory_zeroed(sizeof *auth);
    auth->settings = settings;
    if (auth_has_tokens(auth)) {
        auth->sha256 = memory_required(EVP_MD_fetch(nullptr, "SHA256", nullptr));
    }
    pthread_mutex_init(&auth->mutex, nullptr);
    if (!auth_reload(auth, error)) {
        auth_close(auth);
        return nullptr;
    }
    return auth;
}

void auth_close(struct auth *auth)
{
    arena_release(&auth->grants.arena);
    pthread_mutex_destroy(&auth->mutex);
    EVP_MD_free(auth->sha256);
    free(auth);
}

bool auth_has_tokens(const struct auth *auth)
{
    /* A file with no token is refused, so emptying it can never open the daemon to all. */
    return auth->settings->tokens.count > 0 || auth->settings->tokens_file;
}

struct text auth_bearer_token(struct text header)
{
    static const char scheme[] = "bearer ";
    const size_t size = sizeof scheme - 1;
    header = text_trim(header);
    if (header.size < size || strncasecmp(header.data, scheme, size) != 0) {
        return text_of(nullptr);
    }
    return text_trim((struct text){header.data + size, header.size - size});
}

bool auth_identify(struct auth *auth, struct text token, struct arena *arena, struct caller *caller,
                   struct error *error)
{
    if (!auth_has_tokens(auth)) {
        *caller = (struct caller){.permission = PERMISSION_ADMIN};
        return true;
    }
    token = text_trim(token);
    if (token.size == 0) {
        return error_set(error, STATUS_UNAUTHENTICATED, "this daemon needs a bearer token");
    }
    unsigned char digest[SHA256_DIGEST_LENGTH];
    digest_token(auth, token, digest);

    pthread_mutex_lock(&auth->mutex);
    const struct grant *grant = find_grant(&auth->grants, digest);
    if (grant) {
        const char *scopes = grant->caller.scopes;
        caller->permission = grant->caller.permission;
        caller->scopes = scopes ? arena_string(arena, text_of(scopes)) : nullptr;
    }
    pthread_mutex_unlock(&auth->mutex);
    return grant || error_set(error, STATUS_UNAUTHENTICATED, "the bearer token is not valid");
}

bool auth_allows_scope(const struct caller *caller, const char *scope)
{
    if (!caller->scopes) {
        return true;
    }
    size_t size = strlen(scope);
    for (const char *name = caller->scopes; *name;) {
        size_t name_size = strcspn(name, "\n");
        if (name_size == size && strncasecmp(name, scope, size) == 0) {
            return true;
        }
        name += name_size + 1;
    }
    return false;
}
