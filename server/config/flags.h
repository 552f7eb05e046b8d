/* The command line. It is read first, since it names the file, and applied last, since it wins. */
#pragma once

#include <stddef.h>

#include "base/arena.h"
#include "base/error.h"
#include "config/key.h"
#include "config/settings.h"

struct assignment {
    const char *flag;
    struct key key;
    const char *value;
};

struct flags {
    enum command command;
    const char *config_path; /* or nullptr */
    struct assignment *assignments;
    size_t assignment_count;
};

/* `flags` points into `argv` and `arena`. */
bool flags_read(struct flags *flags, int argc, char **argv, struct arena *arena,
                struct error *error);

bool flags_apply(const struct flags *flags, struct settings *settings, struct error *error);
