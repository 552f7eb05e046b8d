#include "redis/words.h"

#include <assert.h>

#include "wire/decimal.h"

struct words words_in(struct arena *arena, size_t capacity)
{
    return (struct words){
        .arena = arena,
        .items = arena_alloc(arena, capacity * sizeof(struct text)),
        .capacity = capacity,
    };
}

void words_add_text(struct words *words, struct text text)
{
    assert(words->count < words->capacity);
    words->items[words->count++] = text;
}

void words_add(struct words *words, const char *string)
{
    words_add_text(words, text_of(string));
}

void words_add_number(struct words *words, int64_t number)
{
    char *digits = arena_alloc(words->arena, sizeof "-9223372036854775808");
    char *end = decimal_write_signed(digits, number);
    words_add_text(words, (struct text){digits, (size_t)(end - digits)});
}

struct redis_request words_request(const struct words *words, const char *script, size_t key_count,
                                   int64_t deadline_ms)
{
    return (struct redis_request){
        .script = script,
        .words = words->items,
        .key_count = key_count,
        .word_count = words->count,
        .deadline_ms = deadline_ms,
    };
}
