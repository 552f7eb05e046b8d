/* firn_next_text and firn_next_text_many. The daemon renders IDs without their user value, so one
 * cache serves all users. Each thread copies a few dozen to a tray of its own, and takes them from
 * there with no lock. It reads the clock only for IDs whose end is near, such as just before
 * midnight; for the others it is enough that the client's tag has not changed. */
#include <stdlib.h>
#include <string.h>

#include "client.h"
#include "failure.h"
#include "fork.h"
#include "thread.h"

enum {
    TRAYS = 8, /* more kinds than this in one thread take turns, and are slower */
    TRAY_BYTES = 4096
};

struct tray {
    uint64_t mark; /* the client's serial and the process's epoch */
    uint64_t tag;  /* the run is fresh while the client's is this; 0 if only the clock can tell */
    struct run run;
    const char *prefix, *next; /* on the shelf */
    char kind[LIMIT_NAME_BYTES + 1];
    struct demand taken;
    struct text checked_user; /* the last that was costly to check and had no fault */
    char checked_value[LIMIT_USER_BYTES + 1];
};

struct shelf {
    struct tray trays[TRAYS];
    unsigned next_to_reuse;
    char texts[TRAYS][TRAY_BYTES];
};

[[gnu::tls_model("initial-exec")]]
static thread_local struct shelf *shelf;
static pthread_key_t shelf_key; /* frees it when its thread ends */
static bool has_key;

static void free_shelf(void *ending)
{
    shelf = nullptr;
    free(ending);
}

[[gnu::constructor]]
static void create_key()
{
    has_key = pthread_key_create(&shelf_key, free_shelf) == 0;
}

/* Names and user values are so short that a call to libc would cost more than these loops. */
static inline bool is_same(const char *name, const char *other)
{
#pragma GCC unroll 65
    for (size_t i = 0; i <= LIMIT_NAME_BYTES; i++) {
        if (name[i] != other[i] || name[i] == '\0') {
            return name[i] == other[i];
        }
    }
    return false;
}

/* The size of a user value that is visible ASCII throughout, as most are. 0 for any other. */
static inline size_t plain_size(const char *value)
{
#pragma GCC unroll 129
    for (size_t i = 0; i <= LIMIT_USER_BYTES; i++) {
        if ((unsigned char)(value[i] - '!') > '~' - '!') {
            return value[i] == '\0' ? i : 0;
        }
    }
    return 0;
}

static inline struct tray *find_tray(const firn_client *client, const char *kind)
{
    for (size_t i = 0; shelf && i < TRAYS; i++) {
        struct tray *tray = &shelf->trays[i];
        if (tray->mark == client->serial + fork_epoch && is_same(tray->kind, kind)) {
            return tray;
        }
    }
    return nullptr;
}

static firn_status find_or_make_tray(const firn_client *client, const char *kind,
                                     struct tray **tray)
{
    *tray = kind ? find_tray(client, kind) : nullptr;
    if (*tray) {
        return FIRN_OK;
    }
    struct text given = text_trim(text_of(kind));
    if (given.size == 0) {
        given = text_of("snowflake");
    }
    if (given.size > LIMIT_NAME_BYTES) {
        return FAIL(FIRN_INVALID_ARGUMENT, "the name of a kind has at most 64 bytes");
    }
    char name[LIMIT_NAME_BYTES + 1] = "";
    for (size_t i = 0; i < given.size; i++) {
        char letter = given.data[i];
        name[i] = (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
    }
    *tray = find_tray(client, name);
    if (*tray) {
        return FIRN_OK;
    }
    if (!shelf && has_key) {
        shelf = calloc(1, sizeof *shelf);
        pthread_setspecific(shelf_key, shelf);
    }
    if (!shelf) {
        return FAIL_NO_MEMORY();
    }
    *tray = &shelf->trays[shelf->next_to_reuse++ % TRAYS];
    **tray = (struct tray){.mark = client->serial + fork_epoch};
    memcpy((*tray)->kind, name, sizeof name);
    return FIRN_OK;
}

static inline bool has_current_tag(const struct tray *tray, const firn_client *client)
{
    return tray->tag == atomic_load_explicit(&client->tag, memory_order_relaxed);
}

static bool is_fresh(const struct tray *tray, const firn_client *client)
{
    return has_current_tag(tray, client) ||
           thread_coarse_now_ms() + THREAD_COARSE_ERROR_MS < tray->run.expires_ms;
}

/* A user value, trimmed and checked. Whether a fault matters depends on the kind. */
struct user {
    struct text text;
    const char *fault;
};

static struct user read_user(struct tray *tray, const char *value)
{
    if (value && tray->checked_user.size > 0 && strcmp(value, tray->checked_value) == 0) {
        return (struct user){tray->checked_user, nullptr};
    }
    struct text given = text_of(value);
    struct text text = text_trim(given);
    const char *fault = text_user_fault(text);
    if (!fault && given.size <= LIMIT_USER_BYTES) {
        memcpy(tray->checked_value, given.data, given.size + 1);
        tray->checked_user =
            (struct text){tray->checked_value + (text.data - given.data), text.size};
    }
    return (struct user){text, fault};
}

static inline size_t length_with(const struct tray *tray, struct text user)
{
    return (size_t)tray->run.prefix_width + tray->run.width + user.size;
}

[[gnu::always_inline]]
static inline void take(struct tray *tray, struct text user, char *out)
{
    struct text rest = {tray->next, tray->run.width};
    tray->next += rest.size;
    tray->run.count--;
    text_copy(out, tray->prefix, tray->run.prefix_width);
    text_splice(rest, tray->run.user_offset, user, out + tray->run.prefix_width);
}

/* On failure the ID stays in the tray. */
static firn_status serve(struct tray *tray, const struct user *user, char *out, size_t size)
{
    if (tray->run.has_user && user->fault) {
        return FAIL(FIRN_INVALID_ARGUMENT, "%s", user->fault);
    }
    struct text value = tray->run.has_user ? user->text : (struct text){};
    if (length_with(tray, value) >= size) {
        return FAIL(FIRN_INVALID_ARGUMENT, "the ID needs a buffer of %zu bytes, not %zu",
                    length_with(tray, value) + 1, size);
    }
    take(tray, value, out);
    return FIRN_OK;
}

static firn_status fill(struct cache *cache, struct tray *tray, struct draw *draw,
                        const struct user *user)
{
    uint64_t needed = draw->needed;
    firn_status status = cache_draw(cache, draw, &tray->run);
    tray->prefix = draw->texts;
    tray->next = tray->prefix + tray->run.prefix_width;
    /* The cache watches the age only of a run that has spare IDs. */
    tray->tag = tray->run.count > needed && !tray->run.expires_sharply ? draw->tag : 0;
    /* The daemon knows only that there was no usable value. */
    if (status == FIRN_INVALID_ARGUMENT && user->fault && user->text.size > 0 &&
        strstr(firn_last_error(), text_user_fault(text_of("")))) {
        return FAIL(status, "%s", user->fault);
    }
    return status;
}

firn_status firn_next_text_many(firn_client *client, const char *kind, const char *user_value,
                                char *out, size_t size, size_t count)
{
    struct instance *instance;
    struct tray *tray;
    firn_status status = client_instance(client, &instance);
    status = status ? status : find_or_make_tray(client, kind, &tray);
    if (status) {
        return status;
    }
    if (tray->run.count > 0 && !is_fresh(tray, client)) {
        tray->run.count = 0;
        tray->taken = (struct demand){};
    }
    struct user user = read_user(tray, user_value);
    struct draw draw = {.kind = tray->kind,
                        .without_user = user.fault != nullptr,
                        .taken = &tray->taken,
                        .texts = shelf->texts[tray - shelf->trays],
                        .texts_size = TRAY_BYTES};
    for (size_t i = 0; i < count && !status; i++) {
        if (tray->run.count == 0) {
            draw.needed = count - i;
            status = fill(instance->cache, tray, &draw, &user);
        }
        status = status ? status : serve(tray, &user, out + i * size, size);
    }
    cache_end_draw(&draw);
    return status;
}

/* The usual case calls nothing, and leaves every other to firn_next_text_many. */
firn_status firn_next_text(firn_client *client, const char *kind, const char *user_value, char *out,
                           size_t size)
{
    struct tray *tray = client && kind ? find_tray(client, kind) : nullptr;
    if (tray && tray->run.count > 0 && has_current_tag(tray, client)) {
        struct text user = {user_value,
                            tray->run.has_user && user_value ? plain_size(user_value) : 0};
        if ((user.size > 0 || !tray->run.has_user) && length_with(tray, user) < size) {
            take(tray, user, out);
            return FIRN_OK;
        }
    }
    return firn_next_text_many(client, kind, user_value, out, size, 1);
}
