/* Collects a script's KEYS and ARGV. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "redis/redis.h"
#include "wire/text.h"

struct words {
    struct arena *arena;
    struct text *items;
    size_t count, capacity;
};

/* Room for `capacity` words, in `arena`. */
struct words words_in(struct arena *arena, size_t capacity);

/* Text is not copied: it must last until the request has been passed to redis_eval. */
void words_add(struct words *words, const char *string);
void words_add_text(struct words *words, struct text text);
void words_add_number(struct words *words, int64_t number);

/* The first `key_count` words are the keys. */
struct redis_request words_request(const struct words *words, const char *script, size_t key_count,
                                   int64_t deadline_ms);
