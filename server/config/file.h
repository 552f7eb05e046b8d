/* The settings file, in libconfig's syntax. */
#pragma once

#include "base/error.h"
#include "config/settings.h"

/* An error starts with the path and the line. */
bool file_apply(struct settings *settings, const char *path, struct error *error);
