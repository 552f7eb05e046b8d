/* UUIDs of versions 4 and 7, as RFC 9562 defines them.
 *
 * A version 7 UUID carries a whole Snowflake ID: its time in the timestamp, then its slot and
 * sequence in the first bits that are free. So it is unique and ordered as that ID is. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "ids/layout.h"

enum {
    UUID_TEXT_BYTES = 36,
    UUID_TIME_BYTES = 15, /* the text of a version 7 UUID's time and version */
};

/* The two halves, each in network byte order. */
struct uuid {
    uint64_t high, low;
};

/* Takes `count` UUIDs of random bits. */
void uuid_stamp_v4(struct uuid *uuids, size_t count);

/* Takes a random draw for each. Their Snowflake IDs follow by 1 within one millisecond. */
void uuid_make_v7(struct uuid *uuids, const uint64_t *draws, size_t count,
                  const struct layout *layout, int64_t first_snowflake);

/* Writes each in lower case, with no NUL, `stride` bytes after the one before. Without its time, a
 * UUID is UUID_TIME_BYTES shorter. */
void uuid_write(const struct uuid *uuids, size_t count, bool with_time, char *out, size_t stride);

/* Reads UUID_TEXT_BYTES bytes. False unless they are a UUID of that version. */
bool uuid_read(const char *text, unsigned version, struct uuid *uuid);

/* The parts may not fit the layout if the UUID was made elsewhere. */
struct snowflake uuid_snowflake(struct uuid uuid, const struct layout *layout);
