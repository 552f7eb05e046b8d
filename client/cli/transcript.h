/* What a command printed and how it ended, as `firn once` stores it: the line
 * "firn-once EXIT_CODE OUTPUT_SIZE TRUNCATED", the standard output, and the standard error. */
#pragma once

#include "firn.h"
#include "wire/retry_limits.h"

enum {
    TRANSCRIPT_HEADER_BYTES = 64,
    TRANSCRIPT_BYTES = LIMIT_RESPONSE_BYTES - TRANSCRIPT_HEADER_BYTES /* of both streams together */
};

enum stream {
    STREAM_OUTPUT,
    STREAM_ERROR,
    STREAM_COUNT
};

/* Starts zeroed. */
struct transcript {
    int exit_code;
    bool truncated;
    size_t sizes[STREAM_COUNT];
    char bytes[STREAM_COUNT][LIMIT_RESPONSE_BYTES + 1]; /* each has a NUL after it */
};

/* Keeps as much as fits. */
void transcript_add(struct transcript *transcript, enum stream stream, const char *bytes,
                    size_t size);

firn_status transcript_store(const struct transcript *transcript, firn_claim *claim);

/* A response that some other program stored counts as the output of a success. */
void transcript_load(struct transcript *transcript, const firn_claim *claim);
