/* Rewrites a settings file so that every version of libconfig reads it the same, and reads it all.
 *
 * Left to itself, libconfig 1.5 wraps an integer past 32 bits, drops the rest of the file after an
 * unclosed comment or quote, joins two strings that lack a comma, and ends the process on an
 * @include of a directory; 1.7 reads 010 as 8. So it gets no numbers, comments or directives. Each
 * value becomes a string and stays on its line, and what is ambiguous is refused with a reason.
 *
 * Each name gains SYNTAX_DOT in front, and in place of its dots, which libconfig does not allow. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum {
    SYNTAX_DOT = '*',
    SYNTAX_MAX_DEPTH = 8,
    SYNTAX_MAX_NAMES = 10000, /* libconfig compares each with all the others in its group */
    SYNTAX_MAX_NAME_BYTES = 128,
};

/* `text` ends in a newline. On failure, `line` is where the fault is. */
const char *syntax_rewrite(const char *text, struct arena *arena, int *line, struct error *error);
