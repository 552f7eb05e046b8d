/* The command line: one table of options, and the words around them. */
#pragma once

#include <stdio.h>

#include "firn.h"

enum option_name {
    OPTION_COUNT,
    OPTION_USER,
    OPTION_KIND,
    OPTION_THREADS,
    OPTION_WARM_UP,
    OPTION_DURATION,
    OPTION_START,
    OPTION_STEP,
    OPTION_RESTART,
    OPTION_UNCACHED,
    OPTION_TEMPLATE,
    OPTION_SCOPE,
    OPTION_ID,
    OPTION_FINGERPRINT,
    OPTION_CLAIM,
    OPTION_WAIT,
    OPTION_TAKEOVER,
    OPTION_OWNER,
    OPTION_COST,
    OPTION_CAPACITY,
    OPTION_REFILL,
    OPTION_QUOTA,
    OPTION_PERIOD,
    OPTION_LIFETIME,
    OPTION_IF_VERSION,
    OPTION_REQUEST_ID,
    /* Every command takes the rest. */
    OPTION_SERVER,
    OPTION_TIMEOUT,
    OPTION_TOKEN_FILE,
    OPTION_CA_FILE,
    OPTION_CERT_FILE,
    OPTION_KEY_FILE,
    OPTION_SERVER_NAME,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_TOTAL
};

/* A set of options: WITH(COUNT) | WITH(USER). */
#define WITH(name) (UINT64_C(1) << OPTION_##name)
#define COMMON_OPTIONS (~(WITH(SERVER) - 1))

struct option_row {
    const char *name;
    char letter;
    enum {
        TAKES_NOTHING,
        TAKES_TEXT,
        TAKES_NUMBER,
        TAKES_DURATION
    } takes;
    const char *placeholder;
    int64_t least, most; /* of a number, or of a duration in milliseconds */
    const char *field;   /* the one that it sets in a request */
    const char *help;
};

extern const struct option_row option_rows[OPTION_TOTAL];

struct arguments {
    uint64_t given;
    const char *texts[OPTION_TOTAL]; /* nullptr if not given */
    int64_t numbers[OPTION_TOTAL];   /* 0 if not given, 1 for a flag */
    char **words;                    /* the others, and then nullptr */
    size_t word_count;
};

/* Options may stand anywhere before a "--". It reuses `argv` for the words, which it gathers even
 * after a failure. */
firn_status arguments_read(struct arguments *arguments, int argc, char **argv);

int64_t arguments_number_or(const struct arguments *arguments, enum option_name name,
                            int64_t fallback);

/* Opens a client with the common options. */
firn_status arguments_open(const struct arguments *arguments, bool cached, firn_client **client);
