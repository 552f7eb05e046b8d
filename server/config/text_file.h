/* Small text files that people write, in whatever editor. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum {
    TEXT_FILE_MAX_BYTES = 1 << 20
};

/* The contents, in `arena`, without a byte order mark and with every line ended by one "\n".
 * `path` may be a pipe. An error names the path and never quotes the contents. */
char *text_file_read(const char *path, struct arena *arena, struct error *error);
