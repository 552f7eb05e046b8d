/* Settings in FIRN_* variables. `environment` is an array of NAME=VALUE that ends with nullptr. */
#pragma once

#include "base/error.h"
#include "config/settings.h"

/* The value of FIRN_CONFIG, or nullptr. */
const char *environment_config_path(char **environment);

/* A FIRN_* variable that is neither a setting nor known to be someone else's is an error. */
bool environment_apply(struct settings *settings, char **environment, struct error *error);
