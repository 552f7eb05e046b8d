/* What firn says about itself, from the tables of commands and options. */
#pragma once

#include "command.h"

void help_print_overview(FILE *out);
void help_print_command(const struct command *command);
void help_print_version(bool json);
