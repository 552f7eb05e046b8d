#include "redis/keyslot.h"

#include <string.h>

/* Only what stands between the first { and the next } counts, unless that is nothing. */
static struct text hash_tag(struct text key)
{
    const char *open = memchr(key.data, '{', key.size);
    const char *close = open ? memchr(open, '}', key.size - (size_t)(open - key.data)) : nullptr;
    return close && close > open + 1 ? (struct text){open + 1, (size_t)(close - open - 1)} : key;
}

/* CRC-16/XMODEM, a byte at a time: the shifts are the terms of x^16 + x^12 + x^5 + 1. */
uint16_t keyslot_of(struct text key)
{
    struct text tag = hash_tag(key);
    unsigned crc = 0;
    for (size_t i = 0; i < tag.size; i++) {
        unsigned top = (crc >> 8 ^ (unsigned char)tag.data[i]) & 0xff;
        top ^= top >> 4;
        crc = crc << 8 ^ top << 12 ^ top << 5 ^ top;
    }
    return crc % KEYSLOT_COUNT;
}
