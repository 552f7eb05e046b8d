/* firn_driver reads one command a line, with tabs between its words. Each call that it makes is
 * answered by the line "STATUS<tab>MILLISECONDS<tab>RESULT", and each command ends with an empty
 * line. A result is the last error, or else values with tabs between them. */
#pragma once

#include <stdio.h>

#include <firn.h>

/* Makes the call that `words` describe, and prints its values to `out`. */
firn_status calls_run(char **words, FILE *out);

/* What the name "daemons.test" resolves to: addresses with commas between, "none" or "hang". */
void resolver_set(const char *answer);
