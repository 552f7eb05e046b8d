/* A compiled template from the inside, for the modules of ids/ that build, write and read one. */
#pragma once

#include <stddef.h>

#include "ids/template.h"
#include "wire/limits.h"
#include "wire/text.h"

enum token {
    TOKEN_LITERAL,
    TOKEN_YEAR,
    TOKEN_SHORT_YEAR,
    TOKEN_MONTH,
    TOKEN_DAY,
    TOKEN_TIME,
    TOKEN_NODE,
    TOKEN_SNOWFLAKE,
    TOKEN_DATACENTER,
    TOKEN_USER,
    TOKEN_SEQ,
    TOKEN_CODE,
    TOKEN_RAND,
    TOKEN_DIGITS,
    TOKEN_UUID7,
    TOKEN_UUID4,
    TOKEN_COUNT
};

enum {
    FIELD_TIME_BYTES = 17,       /* yyyyMMddHHmmssSSS */
    FIELD_MAX_NUMBER_BYTES = 19, /* INT64_MAX */
    FIELD_MAX_RANDOM_BYTES = 32,
};

/* A token, or one byte of literal text. */
struct field {
    enum token token;
    char literal;
    bool decimal; /* it is digits, whatever its value */
    bool steady;  /* it is the same in all IDs of one millisecond and date */
    size_t width; /* the least, for the one number that widens; 0 for {user} */
};

struct template
{
    struct template_rules rules;
    struct template_needs needs;
    char *pattern;
    size_t uses[TOKEN_COUNT];

    /* Only {user} and one number, {seq} or {snowflake}, vary in width. Either may be nullptr. */
    const struct field *user, *widening;
    size_t fixed_bytes; /* of all the other fields */

    /* With both, the number lies in a run of digits that a literal ends before the user value can
     * begin. So many of that run's digits, on the side of {user}, belong to other fields. */
    size_t neighbour_digits;

    size_t field_count;
    struct field fields[LIMIT_TEXT_ID_BYTES + 1];
};

/* How many low bits of a Snowflake ID hold its slot and sequence. */
static inline int fields_node_bits(const struct layout *layout)
{
    return layout_slot_bits(layout) + layout->sequence_bits;
}
