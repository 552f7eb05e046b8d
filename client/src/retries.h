/* What the request guard, the token buckets and the state machines have in common. */
#pragma once

#include "client.h"

enum {
    RETRIES_TOKEN_SIZE = 33
};

/* A random token, by which a daemon recognises this call's own resend. */
firn_status retries_make_token(char token[RETRIES_TOKEN_SIZE]);

/* Points *field at `given` or, if that is nullptr or blank, at a token made in `spare`. */
firn_status retries_choose_id(char **field, const char *given, char spare[RETRIES_TOKEN_SIZE]);

/* A caller's string as a message's field: nullptr is empty, which the daemon refuses by name. */
char *retries_field(const char *string);

/* An outcome that this library does not know is an error. */
firn_status retries_read_outcome(const char *name, firn_outcome *outcome);
