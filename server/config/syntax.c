#include "config/syntax.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Text copied from a web page often has these for spaces. */
#define NO_BREAK_SPACE "\xC2\xA0"

enum expectation {
    EXPECT_NAME,
    EXPECT_EQUALS,
    EXPECT_VALUE,
    EXPECT_END, /* of a setting, or of an item */
};

struct scanner {
    const char *in;
    char *out;
    int line;
    enum expectation expecting;
    int name_line; /* of the latest name */
    int names;
    int depth;
    struct {
        char closer;
        int line;
    } open[SYNTAX_MAX_DEPTH];
    char *last_comma; /* in `out`, while nothing has followed it in its list */
    struct error *error;
};

static bool refuse(const struct scanner *scanner, const char *fault)
{
    return error_set(scanner->error, STATUS_INVALID_ARGUMENT, "%s", fault);
}

static bool in_list(const struct scanner *scanner)
{
    return scanner->depth > 0 && scanner->open[scanner->depth - 1].closer != '}';
}

/* The file may hold secrets, so this says what was expected and not what was found. */
static bool refuse_unexpected(struct scanner *scanner)
{
    if (scanner->expecting == EXPECT_EQUALS) {
        scanner->line = scanner->name_line;
        return refuse(scanner, "expected \"=\" after a name; if this is part of a value, put the "
                               "whole value in double quotes");
    }
    if (scanner->expecting == EXPECT_VALUE) {
        scanner->line = in_list(scanner) ? scanner->line : scanner->name_line;
        return refuse(scanner, "expected a value: a number, true, false, or text in straight "
                               "double quotes");
    }
    if (in_list(scanner)) {
        return refuse(scanner, "expected a comma or the end of the list");
    }
    return refuse(scanner, "expected a setting, as in name = \"value\";");
}

static void copy(struct scanner *scanner, size_t size)
{
    scanner->out = mempcpy(scanner->out, scanner->in, size);
    scanner->in += size;
}

static bool skip_block_comment(struct scanner *scanner)
{
    const char *end = strstr(scanner->in + 2, "*/");
    if (!end) {
        return refuse(scanner, "this comment is not closed with */");
    }
    for (const char *at = scanner->in + 2; at + 1 < end; at++) {
        if (isspace((unsigned char)at[-1]) && strncmp(at, "/*", 2) == 0) {
            return refuse(scanner, "this comment is not closed with */ before the next one opens");
        }
    }
    for (; scanner->in < end + 2; scanner->in++) {
        scanner->line += *scanner->in == '\n';
        *scanner->out++ = *scanner->in == '\n' ? '\n' : ' ';
    }
    return true;
}

static bool scan_string(struct scanner *scanner)
{
    const char *end = scanner->in + 1;
    while (*(end += strcspn(end, "\"\\\n")) == '\\') {
        if (end[1] != '\\' && end[1] != '"') {
            return refuse(scanner, "write \\\\ for a backslash inside quotes");
        }
        end += 2;
    }
    if (*end != '"') {
        return refuse(scanner, "a double quote on this line is not closed");
    }
    copy(scanner, (size_t)(end + 1 - scanner->in));
    scanner->expecting = EXPECT_END;
    return true;
}

/* A number, with any unit that is joined to it, or true or false. */
static bool scan_bare_value(struct scanner *scanner)
{
    const char *word = scanner->in;
    size_t size = strcspn(word, " \t\n\f;,{}[]()\"\\" NO_BREAK_SPACE);
    bool boolean = (size == 4 && strncasecmp(word, "true", size) == 0) ||
                   (size == 5 && strncasecmp(word, "false", size) == 0);
    if (!boolean && !strchr("0123456789+-.", *word)) {
        return refuse_unexpected(scanner);
    }
    *scanner->out++ = '"';
    copy(scanner, size);
    *scanner->out++ = '"';
    scanner->expecting = EXPECT_END;
    return true;
}

static bool scan_opener(struct scanner *scanner)
{
    char opener = *scanner->in++;
    if (in_list(scanner)) {
        return refuse(scanner, "a list holds only values; write a group as name = { ... };");
    }
    if (scanner->depth == SYNTAX_MAX_DEPTH) {
        return refuse(scanner, "groups are nested too deeply");
    }
    scanner->open[scanner->depth].closer = strchr("{}[]()", opener)[1];
    scanner->open[scanner->depth++].line = scanner->line;
    scanner->expecting = opener == '{' ? EXPECT_NAME : EXPECT_VALUE;
    *scanner->out++ = opener;
    return true;
}

static bool scan_closer(struct scanner *scanner)
{
    if (scanner->depth == 0 || scanner->open[scanner->depth - 1].closer != *scanner->in) {
        return refuse(scanner, "this bracket does not match the last one opened");
    }
    if (!in_list(scanner) && scanner->expecting != EXPECT_NAME &&
        scanner->expecting != EXPECT_END) {
        return refuse_unexpected(scanner);
    }
    if (scanner->last_comma) {
        *scanner->last_comma = ' ';
        scanner->last_comma = nullptr;
    }
    scanner->depth--;
    scanner->expecting = EXPECT_END;
    copy(scanner, 1);
    return true;
}

static bool scan_value(struct scanner *scanner)
{
    scanner->last_comma = nullptr;
    if (strchr("{[(", *scanner->in)) {
        return scan_opener(scanner);
    }
    return *scanner->in == '"' ? scan_string(scanner) : scan_bare_value(scanner);
}

static bool scan_name(struct scanner *scanner)
{
    if (strncmp(scanner->in, "@include", strlen("@include")) == 0) {
        return refuse(scanner, "@include is not supported; use the *_file settings for secrets, "
                               "and FIRN_* variables for what differs between hosts");
    }
    if (!isalnum((unsigned char)*scanner->in)) {
        return refuse_unexpected(scanner);
    }
    const char *start = scanner->in;
    *scanner->out++ = SYNTAX_DOT;
    for (; isalnum((unsigned char)*scanner->in) || strchr("_-.", *scanner->in); scanner->in++) {
        *scanner->out++ = (char)(*scanner->in == '.' ? SYNTAX_DOT : *scanner->in);
    }
    if (scanner->in - start > SYNTAX_MAX_NAME_BYTES) {
        return refuse(scanner, "this name is too long");
    }
    scanner->name_line = scanner->line;
    scanner->expecting = EXPECT_EQUALS;
    return ++scanner->names <= SYNTAX_MAX_NAMES ||
           error_set(scanner->error, STATUS_INVALID_ARGUMENT, "a file holds at most %d settings",
                     SYNTAX_MAX_NAMES);
}

/* Passes over one of `marks`, after which `next` is expected. */
static bool scan_mark(struct scanner *scanner, const char *marks, enum expectation next)
{
    if (!strchr(marks, *scanner->in)) {
        return refuse_unexpected(scanner);
    }
    copy(scanner, 1);
    scanner->expecting = next;
    return true;
}

static bool scan_token(struct scanner *scanner)
{
    char first = *scanner->in;
    if (strchr("}])", first)) {
        return scan_closer(scanner);
    }
    if (scanner->expecting == EXPECT_VALUE) {
        return scan_value(scanner);
    }
    if (scanner->expecting == EXPECT_EQUALS) {
        return scan_mark(scanner, "=:", EXPECT_VALUE);
    }
    if (in_list(scanner)) {
        scanner->last_comma = scanner->out;
        return scan_mark(scanner, ",", EXPECT_VALUE);
    }
    if (scanner->expecting == EXPECT_END && strchr(";,", first)) {
        return scan_mark(scanner, ";,", EXPECT_NAME);
    }
    return scan_name(scanner);
}

static bool scan(struct scanner *scanner)
{
    while (*scanner->in) {
        const char *in = scanner->in;
        if (strchr(" \t\n\f", *in)) {
            scanner->line += *in == '\n';
            copy(scanner, 1);
        } else if (strncmp(in, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0) {
            scanner->in += strlen(NO_BREAK_SPACE);
        } else if (*in == '#' || strncmp(in, "//", 2) == 0) {
            scanner->in = strchr(in, '\n');
        } else if (!(strncmp(in, "/*", 2) == 0 ? skip_block_comment : scan_token)(scanner)) {
            return false;
        }
    }
    if (scanner->depth > 0) {
        scanner->line = scanner->open[scanner->depth - 1].line;
        return refuse(scanner, "the bracket opened on this line is not closed");
    }
    scanner->line = scanner->name_line;
    return scanner->expecting == EXPECT_NAME || scanner->expecting == EXPECT_END ||
           refuse_unexpected(scanner);
}

const char *syntax_rewrite(const char *text, struct arena *arena, int *line, struct error *error)
{
    char *rewritten = arena_alloc(arena, 3 * strlen(text) + 1); /* 1 becomes "1" */
    struct scanner scanner = {.in = text, .out = rewritten, .line = 1, .error = error};
    bool valid = scan(&scanner);
    *scanner.out = '\0';
    *line = scanner.line;
    return valid ? rewritten : nullptr;
}
