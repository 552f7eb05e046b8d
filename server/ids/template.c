#include "ids/template.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "ids/code.h"
#include "ids/fields.h"
#include "ids/proof.h"
#include "ids/uuid.h"
#include "wire/decimal.h"

enum {
    DECIMAL = 1 << 0,
    FROM_DATE = 1 << 1,
    FROM_SNOWFLAKE = 1 << 2,
    WIDENS = 1 << 3,
    REPEATS = 1 << 4, /* may stand in a pattern more than once */
    STEADY = 1 << 5,
};

static const struct token_rule {
    const char *name;
    size_t width;     /* unless the layout or the pattern gives it */
    size_t max_width; /* the largest N of {name:N}; 0 if it takes none */
    unsigned traits;
} tokens[TOKEN_COUNT] = {
    [TOKEN_LITERAL] = {nullptr, 1, 0, STEADY | REPEATS},
    [TOKEN_YEAR] = {"yyyy", 4, 0, DECIMAL | FROM_DATE | STEADY | REPEATS},
    [TOKEN_SHORT_YEAR] = {"yy", 2, 0, DECIMAL | FROM_DATE | STEADY | REPEATS},
    [TOKEN_MONTH] = {"MM", 2, 0, DECIMAL | FROM_DATE | STEADY | REPEATS},
    [TOKEN_DAY] = {"dd", 2, 0, DECIMAL | FROM_DATE | STEADY | REPEATS},
    [TOKEN_TIME] = {"time", FIELD_TIME_BYTES, 0, DECIMAL | FROM_SNOWFLAKE | STEADY},
    [TOKEN_NODE] = {"node", 0, 0, DECIMAL | FROM_SNOWFLAKE},
    [TOKEN_SNOWFLAKE] = {"snowflake", 1, 0, DECIMAL | FROM_SNOWFLAKE | WIDENS},
    [TOKEN_DATACENTER] = {"dc", 0, 0, DECIMAL},
    [TOKEN_USER] = {"user", 0, 0, 0},
    [TOKEN_SEQ] = {"seq", 1, FIELD_MAX_NUMBER_BYTES, DECIMAL | WIDENS},
    [TOKEN_CODE] = {"code", CODE_BYTES, 0, 0},
    [TOKEN_RAND] = {"rand", 0, FIELD_MAX_RANDOM_BYTES, REPEATS},
    [TOKEN_DIGITS] = {"digits", 0, FIELD_MAX_RANDOM_BYTES, DECIMAL | REPEATS},
    [TOKEN_UUID7] = {"uuid7", UUID_TEXT_BYTES, 0, FROM_SNOWFLAKE},
    [TOKEN_UUID4] = {"uuid4", UUID_TEXT_BYTES, 0, 0},
};

/* {date} is short for these. */
static const enum token date_tokens[] = {TOKEN_YEAR, TOKEN_MONTH, TOKEN_DAY};

static bool too_long(const struct template *template, struct error *error)
{
    return error_set(error, STATUS_INVALID_ARGUMENT, "its IDs could be longer than %d bytes%s",
                     LIMIT_TEXT_ID_BYTES,
                     template->user ? ", counting the longest user value" : "");
}

static size_t default_width(enum token token, const struct layout *layout)
{
    if (token == TOKEN_NODE) {
        return decimal_width((UINT64_C(1) << fields_node_bits(layout)) - 1);
    }
    if (token == TOKEN_DATACENTER) {
        return decimal_width((UINT64_C(1) << layout->datacenter_bits) - 1);
    }
    return tokens[token].width;
}

static bool add_field(struct template *template, struct field field, struct error *error)
{
    unsigned traits = tokens[field.token].traits;
    if (template->uses[field.token]++ && !(traits & REPEATS)) {
        return error_set(error, STATUS_INVALID_ARGUMENT, "{%s} stands in it twice",
                         tokens[field.token].name);
    }
    if (template->field_count == COUNT_OF(template->fields)) {
        return too_long(template, error);
    }
    struct field *added = &template->fields[template->field_count++];
    *added = field;
    added->decimal = (traits & DECIMAL) || (field.literal >= '0' && field.literal <= '9');
    added->steady = traits & STEADY;
    added->width = field.width ? field.width : default_width(field.token, template->rules.layout);

    if (traits & WIDENS) {
        template->widening = added;
    } else {
        template->fixed_bytes += added->width;
    }
    if (field.token == TOKEN_USER) {
        template->user = added;
    }
    template->needs.date |= (traits & FROM_DATE) != 0;
    template->needs.snowflake |= (traits & FROM_SNOWFLAKE) != 0;
    return true;
}

static bool is_named(struct text name, const char *wanted)
{
    return name.size == strlen(wanted) && strncasecmp(name.data, wanted, name.size) == 0;
}

static bool unknown_token(struct text inside, struct error *error)
{
    char known[256] = "{date}";
    for (enum token token = TOKEN_LITERAL + 1; token < TOKEN_COUNT; token++) {
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, " {%s%s}", tokens[token].name,
                 tokens[token].max_width ? ":N" : "");
    }
    return error_set(error, STATUS_INVALID_ARGUMENT, "unknown token {%.*s}; the tokens are %s",
                     inside.size > 40 ? 40 : (int)inside.size, inside.data, known);
}

/* `colon` is where the width begins, or nullptr. */
static bool add_sized_token(struct template *template, enum token token, const char *colon,
                            struct error *error)
{
    const struct token_rule *rule = &tokens[token];
    if (!rule->max_width) {
        return colon ? error_set(error, STATUS_INVALID_ARGUMENT, "{%s} takes no width", rule->name)
                     : add_field(template, (struct field){.token = token}, error);
    }
    char *end = nullptr;
    size_t width = colon ? (size_t)strtol(colon + 1, &end, 10) : rule->width;
    if (width < 1 || width > rule->max_width || (end && end[strspn(end, " \t")] != '}')) {
        return error_set(error, STATUS_INVALID_ARGUMENT,
                         "{%s:N} needs a width N from 1 to %zu, as in {%s:4}", rule->name,
                         rule->max_width, rule->name);
    }
    return add_field(template, (struct field){.token = token, .width = width}, error);
}

/* `inside` is the text between a pair of braces. */
static bool add_token(struct template *template, struct text inside, struct error *error)
{
    const char *colon = memchr(inside.data, ':', inside.size);
    struct text name = {inside.data, colon ? (size_t)(colon - inside.data) : inside.size};
    if (is_named(text_trim(name), "date")) {
        bool added = !colon || error_set(error, STATUS_INVALID_ARGUMENT, "{date} takes no width");
        for (size_t i = 0; added && i < COUNT_OF(date_tokens); i++) {
            added = add_field(template, (struct field){.token = date_tokens[i]}, error);
        }
        return added;
    }
    for (enum token token = TOKEN_LITERAL + 1; token < TOKEN_COUNT; token++) {
        if (is_named(text_trim(name), tokens[token].name)) {
            return add_sized_token(template, token, colon, error);
        }
    }
    return unknown_token(inside, error);
}

/* Adds the token or character that opens `rest`. Returns its size in the pattern, or 0. */
static size_t add_next(struct template *template, struct text rest, struct error *error)
{
    char first = rest.data[0];
    bool brace = first == '{' || first == '}';
    bool doubled = brace && rest.size > 1 && rest.data[1] == first;
    if (brace && !doubled) {
        const char *close = first == '{' ? memchr(rest.data, '}', rest.size) : nullptr;
        if (!close) {
            error_set(error, STATUS_INVALID_ARGUMENT,
                      "a \"%c\" has no partner; write \"%c%c\" for the character itself", first,
                      first, first);
            return 0;
        }
        struct text inside = {rest.data + 1, (size_t)(close - rest.data) - 1};
        return add_token(template, inside, error) ? inside.size + 2 : 0;
    }
    size_t size = text_printable_size(rest);
    if (size == 0) {
        error_set(error, STATUS_INVALID_ARGUMENT, "it holds a control character or invalid UTF-8");
    }
    for (size_t i = 0; i < size; i++) {
        if (!add_field(template, (struct field){.literal = rest.data[i]}, error)) {
            return 0;
        }
    }
    return doubled ? 2 : size;
}

static size_t widest_number(const struct template *template)
{
    const struct layout *layout = template->rules.layout;
    if (template->uses[TOKEN_SNOWFLAKE]) {
        return decimal_width((UINT64_C(1) << (layout->time_bits + fields_node_bits(layout))) - 1);
    }
    return template->widening ? FIELD_MAX_NUMBER_BYTES : 0;
}

static bool parse(struct template *template, struct text rest, struct error *error)
{
    while (rest.size > 0) {
        size_t size = add_next(template, rest, error);
        if (size == 0) {
            return false;
        }
        rest.data += size;
        rest.size -= size;
    }
    struct template_needs *needs = &template->needs;
    needs->number = template->uses[TOKEN_SEQ] > 0;
    needs->user = template->user != nullptr;
    needs->max_bytes = template->fixed_bytes + widest_number(template);
    return needs->max_bytes + (needs->user ? LIMIT_USER_BYTES : 0) <= LIMIT_TEXT_ID_BYTES ||
           too_long(template, error);
}

static bool opens_date(const struct field *field, const struct field *end)
{
    for (size_t i = 0; i < COUNT_OF(date_tokens); i++) {
        if (field + i == end || field[i].token != date_tokens[i]) {
            return false;
        }
    }
    return true;
}

/* A daily counter is keyed by this, so that two spellings of one pattern count together. */
static char *spell(const struct template *template)
{
    char *pattern;
    size_t size;
    FILE *out = memory_required(open_memstream(&pattern, &size));
    const struct field *end = template->fields + template->field_count;
    for (const struct field *field = template->fields; field < end; field++) {
        const struct token_rule *rule = &tokens[field->token];
        if (field->literal == '{' || field->literal == '}') {
            fprintf(out, "%c%c", field->literal, field->literal);
        } else if (field->token == TOKEN_LITERAL) {
            fputc(field->literal, out);
        } else if (opens_date(field, end)) {
            fputs("{date}", out);
            field += COUNT_OF(date_tokens) - 1;
        } else if (rule->max_width && field->width != rule->width) {
            fprintf(out, "{%s:%zu}", rule->name, field->width);
        } else {
            fprintf(out, "{%s}", rule->name);
        }
    }
    fclose(out);
    return memory_required(pattern);
}

struct template *template_compile(const char *pattern, const struct template_rules *rules,
                                  struct error *error)
{
    struct template *template = memory_zeroed(sizeof *template);
    template->rules = *rules;
    if (!parse(template, text_trim(text_of(pattern)), error) ||
        !proof_of_one_reading(template, error) || !proof_of_uniqueness(template, error)) {
        error_wrap(error, "template \"%.100s\"", pattern);
        free(template);
        return nullptr;
    }
    template->pattern = spell(template);
    return template;
}

void template_free(struct template *template)
{
    if (template) {
        free(template->pattern);
        free(template);
    }
}

const struct template_needs *template_needs(const struct template *template)
{
    return &template->needs;
}

const char *template_pattern(const struct template *template)
{
    return template->pattern;
}
