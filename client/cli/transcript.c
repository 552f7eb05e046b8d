#include "transcript.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define MARK "firn-once "

static void append(struct transcript *transcript, enum stream stream, const char *bytes,
                   size_t size)
{
    memcpy(transcript->bytes[stream] + transcript->sizes[stream], bytes, size);
    transcript->sizes[stream] += size;
}

void transcript_add(struct transcript *transcript, enum stream stream, const char *bytes,
                    size_t size)
{
    size_t room = TRANSCRIPT_BYTES - transcript->sizes[0] - transcript->sizes[1];
    transcript->truncated |= size > room;
    append(transcript, stream, bytes, MIN(size, room));
}

firn_status transcript_store(const struct transcript *transcript, firn_claim *claim)
{
    static char response[LIMIT_RESPONSE_BYTES];
    char *end = response + snprintf(response, TRANSCRIPT_HEADER_BYTES, MARK "%d %zu %d\n",
                                    transcript->exit_code, transcript->sizes[STREAM_OUTPUT],
                                    transcript->truncated);
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        end = mempcpy(end, transcript->bytes[stream], transcript->sizes[stream]);
    }
    return firn_respond(claim, response, (size_t)(end - response));
}

void transcript_load(struct transcript *transcript, const firn_claim *claim)
{
    const char *end = claim->response + claim->response_size;
    if (strncmp(claim->response, MARK, strlen(MARK)) == 0) {
        char *at = claim->response + strlen(MARK);
        unsigned long exit_code = strtoul(at, &at, 10);
        size_t output_size = strtoul(at, &at, 10);
        bool truncated = strtoul(at, &at, 10);
        bool has_newline = *at++ == '\n';
        if (has_newline && exit_code <= 255 && output_size <= (size_t)(end - at)) {
            transcript->exit_code = (int)exit_code;
            transcript->truncated = truncated;
            append(transcript, STREAM_OUTPUT, at, output_size);
            append(transcript, STREAM_ERROR, at + output_size, (size_t)(end - at) - output_size);
            return;
        }
    }
    append(transcript, STREAM_OUTPUT, claim->response, claim->response_size);
}
