#include "ids/uuid.h"

#include <ctype.h>
#include <endian.h>
#include <string.h>

#include "ids/fields.h"

/* high: 48 bits of time, 4 of version, 12 free. low: 2 bits of variant, 62 free. */
enum {
    TIME_SHIFT = 16,
    HIGH_FREE_BITS = 12,
    VARIANT_BITS = 2,
    VARIANT = 2,
};

static uint64_t with_variant(uint64_t free_bits)
{
    return (uint64_t)VARIANT << (64 - VARIANT_BITS) | free_bits >> VARIANT_BITS;
}

void uuid_stamp_v4(struct uuid *uuids, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uuids[i].high = (uuids[i].high & ~htobe64(0xF000)) | htobe64(0x4000);
        uuids[i].low =
            (uuids[i].low & htobe64(UINT64_MAX >> VARIANT_BITS)) | htobe64(with_variant(0));
    }
}

void uuid_make_v7(struct uuid *uuids, const uint64_t *draws, size_t count,
                  const struct layout *layout, int64_t first_snowflake)
{
    uint64_t unix_ms = (uint64_t)layout_unpack(layout, first_snowflake).unix_ms;
    uint64_t head = unix_ms << TIME_SHIFT | 7 << HIGH_FREE_BITS;
    /* The slot and the sequence are kept at the top of a word. */
    uint64_t node_unit = UINT64_C(1) << (63 - fields_node_bits(layout)) << 1;
    uint64_t node = (uint64_t)first_snowflake * node_unit;
    uint64_t random_mask = (node_unit << HIGH_FREE_BITS) - 1;
    for (size_t i = 0; i < count; i++, node += node_unit) {
        uuids[i].high = htobe64(head | node >> (64 - HIGH_FREE_BITS));
        uuids[i].low = htobe64(with_variant(node << HIGH_FREE_BITS | (draws[i] & random_mask)));
    }
}

struct snowflake uuid_snowflake(struct uuid uuid, const struct layout *layout)
{
    uint64_t high = be64toh(uuid.high);
    uint64_t free_bits =
        high << (64 - HIGH_FREE_BITS) | be64toh(uuid.low) << VARIANT_BITS >> HIGH_FREE_BITS;
    uint64_t node = free_bits >> 1 >> (63 - fields_node_bits(layout));
    struct snowflake parts = layout_unpack(layout, (int64_t)node);
    parts.unix_ms = (int64_t)(high >> TIME_SHIFT);
    return parts;
}

/* Arithmetic, not a table, so that the compiler does sixteen at once. */
static inline char hex_digit(uint8_t nibble)
{
    return (char)(nibble + (nibble > 9 ? 'a' - 10 : '0'));
}

void uuid_write(const struct uuid *uuids, size_t count, bool with_time, char *out, size_t stride)
{
    for (size_t i = 0; i < count; i++, out += stride) {
        const uint8_t *bytes = (const uint8_t *)&uuids[i];
        char hex[2 * sizeof *uuids];
        for (size_t j = 0; j < sizeof *uuids; j++) {
            hex[2 * j] = hex_digit(bytes[j] >> 4);
            hex[2 * j + 1] = hex_digit(bytes[j] & 15);
        }
        char *rest = out;
        if (with_time) {
            memcpy(out, hex, 8);
            memcpy(out + 9, hex + 8, 4);
            out[8] = out[13] = '-';
            out[14] = hex[12];
            rest += UUID_TIME_BYTES;
        }
        memcpy(rest, hex + 13, 3);
        memcpy(rest + 4, hex + 16, 4);
        memcpy(rest + 9, hex + 20, 12);
        rest[3] = rest[8] = '-';
    }
}

bool uuid_read(const char *text, unsigned version, struct uuid *uuid)
{
    static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    uint64_t high = 0, low = 0;
    for (size_t i = 0; i < UUID_TEXT_BYTES; i++) {
        int character = tolower((unsigned char)text[i]);
        if (shape[i] == '-' ? character != '-' : !isxdigit(character)) {
            return false;
        }
        if (character != '-') {
            high = high << 4 | low >> 60;
            low = low << 4 | (uint64_t)(character - (character > '9' ? 'a' - 10 : '0'));
        }
    }
    *uuid = (struct uuid){htobe64(high), htobe64(low)};
    return (high >> HIGH_FREE_BITS & 15) == version && low >> (64 - VARIANT_BITS) == VARIANT;
}
