/* Signed request IDs: 128 random bits, a dot, and 128 bits of their HMAC-SHA256, in hex.
 *
 * The HMAC also covers the namespace and the scope, so an ID is good for one scope only. The first
 * key signs and every key verifies, which is what lets keys rotate. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "config/settings.h"
#include "wire/text.h"

struct signer;

/* Takes the keys in guard.signing_keys_file, one a line, then those in guard.signing_keys. There
 * may be none, unless a scope needs them. `settings` must outlive the result. */
struct signer *signer_open(const struct settings *settings, struct error *error);
void signer_close(struct signer *signer);

/* Reads the file again. On failure the old keys stay. */
bool signer_reload(struct signer *signer, struct error *error);

/* `scope` is from guard_read_scope. The new ID is in `arena`; nullptr if there are no keys. */
char *signer_issue(const struct signer *signer, const char *scope, struct arena *arena,
                   struct error *error);
bool signer_verify(const struct signer *signer, const char *scope, struct text id,
                   struct error *error);

/* Just the random part, for an owner's token. */
struct text signer_nonce(struct arena *arena);
