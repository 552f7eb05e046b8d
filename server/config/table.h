/* The one table of settings, which drives the file, the variables, the flags and --help. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* How a value is spelt, and so the type of its field. */
enum setting_type {
    TYPE_BOOLEAN,
    TYPE_NUMBER,
    TYPE_DURATION,
    TYPE_SIZE,
    TYPE_MOMENT,
    TYPE_SPAN,
    TYPE_TEXT,
    TYPE_NAME,    /* text that is safe inside a Redis key, read in lower case */
    TYPE_CHOICE,  /* one of the words in `shape` */
    TYPE_ADDRESS, /* text, or "off" for nullptr */
    TYPE_SECRET,  /* text that keeps its spaces */
    TYPE_ADDRESSES,
    TYPE_SECRETS,
    TYPE_PATTERN,     /* a whole struct format_settings */
    TYPE_TRANSITIONS, /* two fields of a struct machine_settings */
};

/* An array in struct settings whose members users name. A member's first field is its name. */
struct family {
    size_t members_offset, count_offset, member_size;
    const char *punctuation; /* what a name may hold besides letters and digits */
};

struct setting {
    const char *key; /* in a family, "NAME" stands for the member's */
    enum setting_type type;
    const struct family *family;
    size_t offset;       /* in a member of the family, or else in struct settings */
    const char *shape;   /* stands for the value in --help */
    const char *initial; /* the default, as a user would write it; nullptr if there is none */
    int64_t least, most; /* of a number, a duration or a size; `most` also of a text's bytes */
    const char *flag;
    const char *help;
};

/* Ends with a row whose key is nullptr. */
extern const struct setting setting_table[];
