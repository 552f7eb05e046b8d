/* Passwords, tokens and keys kept in files. Any thread.
 *
 * A byte order mark, the kind of line end and white space around a secret make no difference.
 * Results are in `arena`. An error names the path and never quotes the contents. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "config/settings.h"

/* The one secret in the file. */
const char *secret_file_read(const char *path, struct arena *arena, struct error *error);

/* One secret for each line that is not blank and does not start with '#'. There is at least one. */
bool secret_file_read_list(const char *path, struct arena *arena, struct string_list *secrets,
                           struct error *error);
