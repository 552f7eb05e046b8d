#include "retries/replay_cache.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "base/memory.h"
#include "base/random.h"

enum {
    OVERHEAD_BYTES = 32, /* of an entry, in malloc and in the table */
    BYTES_PER_CHAIN = 256,
};

struct entry {
    LIST_ENTRY(entry) in_chain;
    TAILQ_ENTRY(entry) in_order;
    int64_t expires_ms;
    uint32_t hash;
    uint32_t key_size, fingerprint_size, response_size;
    char bytes[]; /* those three, end to end */
};

LIST_HEAD(chain, entry);

struct replay_cache {
    TAILQ_HEAD(, entry) order; /* least recently used first */
    size_t used_bytes, budget_bytes;
    uint64_t secret[2];
    size_t chain_count;
    struct chain chains[];
};

struct replay_cache *replay_cache_create(size_t budget_bytes)
{
    size_t chain_count = budget_bytes / BYTES_PER_CHAIN + 1;
    struct replay_cache *cache = memory_zeroed(sizeof *cache + chain_count * sizeof(struct chain));
    TAILQ_INIT(&cache->order);
    cache->budget_bytes = budget_bytes;
    cache->chain_count = chain_count;
    random_fill(cache->secret, sizeof cache->secret);
    return cache;
}

/* Callers choose the keys. Without the secret they cannot choose ones that share a chain. */
static uint32_t hash_of(const struct replay_cache *cache, struct text key)
{
    uint64_t hash = cache->secret[0] ^ key.size;
    for (size_t at = 0; at < key.size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, key.data + at, key.size - at < sizeof word ? key.size - at : sizeof word);
        __uint128_t product = (__uint128_t)(hash ^ word) * (cache->secret[1] | 1);
        hash = (uint64_t)product ^ (uint64_t)(product >> 64);
    }
    return (uint32_t)(hash ^ hash >> 32);
}

static struct chain *chain_of(struct replay_cache *cache, uint32_t hash)
{
    return &cache->chains[hash % cache->chain_count];
}

static struct entry *find(struct replay_cache *cache, struct text key, uint32_t hash)
{
    struct entry *entry;
    LIST_FOREACH (entry, chain_of(cache, hash), in_chain) {
        if (entry->hash == hash && entry->key_size == key.size &&
            memcmp(entry->bytes, key.data, key.size) == 0) {
            break;
        }
    }
    return entry;
}

static size_t cost_of(size_t text_bytes)
{
    return OVERHEAD_BYTES + sizeof(struct entry) + text_bytes;
}

static void drop(struct replay_cache *cache, struct entry *entry)
{
    LIST_REMOVE(entry, in_chain);
    TAILQ_REMOVE(&cache->order, entry, in_order);
    cache->used_bytes -= cost_of(entry->key_size + entry->fingerprint_size + entry->response_size);
    free(entry);
}

static void shrink_to(struct replay_cache *cache, size_t bytes)
{
    struct entry *entry = TAILQ_FIRST(&cache->order);
    while (entry && cache->used_bytes > bytes) {
        struct entry *next = TAILQ_NEXT(entry, in_order);
        drop(cache, entry);
        entry = next;
    }
}

void replay_cache_put(struct replay_cache *cache, struct text key, struct replay replay,
                      int64_t expires_ms)
{
    uint32_t hash = hash_of(cache, key);
    struct entry *entry = find(cache, key, hash);
    if (entry) {
        drop(cache, entry);
    }
    size_t text_bytes = key.size + replay.fingerprint.size + replay.response.size;
    if (cost_of(text_bytes) > cache->budget_bytes / 16) {
        return;
    }
    shrink_to(cache, cache->budget_bytes - cost_of(text_bytes));
    cache->used_bytes += cost_of(text_bytes);

    entry = memory_resize(nullptr, sizeof *entry + text_bytes);
    *entry = (struct entry){
        .expires_ms = expires_ms,
        .hash = hash,
        .key_size = (uint32_t)key.size,
        .fingerprint_size = (uint32_t)replay.fingerprint.size,
        .response_size = (uint32_t)replay.response.size,
    };
    char *end = mempcpy(entry->bytes, key.data, key.size);
    end = mempcpy(end, replay.fingerprint.data, replay.fingerprint.size);
    memcpy(end, replay.response.data, replay.response.size);
    LIST_INSERT_HEAD(chain_of(cache, hash), entry, in_chain);
    TAILQ_INSERT_TAIL(&cache->order, entry, in_order);
}

bool replay_cache_get(struct replay_cache *cache, struct text key, int64_t now_ms,
                      struct replay *replay)
{
    struct entry *entry = find(cache, key, hash_of(cache, key));
    if (!entry || now_ms >= entry->expires_ms) {
        return false;
    }
    TAILQ_REMOVE(&cache->order, entry, in_order);
    TAILQ_INSERT_TAIL(&cache->order, entry, in_order);
    const char *fingerprint = entry->bytes + entry->key_size;
    *replay = (struct replay){
        .fingerprint = {fingerprint, entry->fingerprint_size},
        .response = {fingerprint + entry->fingerprint_size, entry->response_size},
    };
    return true;
}

size_t replay_cache_bytes(const struct replay_cache *cache)
{
    return cache->used_bytes;
}

void replay_cache_destroy(struct replay_cache *cache)
{
    shrink_to(cache, 0);
    free(cache);
}
