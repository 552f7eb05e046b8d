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
    const char *next;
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

static _Thread_local struct shelf *shelf __attribute__((tls_model("initial-exec")));
static pthread_key_t shelf_key; /* frees it when its thread ends */
static bool has_key;

static void free_shelf(void *ending)
{
    shelf = NULL;
    free(ending);
}

__attribute__((constructor)) static void create_key(void)
{
    has_key = pthread_key_create(&shelf_key, free_shelf) == 0;
}

/* Names are so short that calling strcmp would cost more than this. */
static inline bool is_same(const char *name, const char *other)
{
    while (*name && *name == *other) {
        name++;
        other++;
    }
    return *name == *other;
}

static inline struct tray *find_tray(const firn_client *client, const char *kind)
{
    for (size_t i = 0; shelf && i < TRAYS; i++) {
        struct tray *tray = &shelf->trays[i];
        if (tray->mark == client->serial + fork_epoch && is_same(tray->kind, kind)) {
            return tray;
        }
    }
    return NULL;
}

static firn_status find_or_make_tray(const firn_client *client, const char *kind,
                                     struct tray **tray)
{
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

static inline bool is_fresh(const struct tray *tray, const firn_client *client)
{
    return tray->tag == atomic_load_explicit(&client->tag, memory_order_relaxed) ||
           thread_coarse_now_ms() + THREAD_COARSE_ERROR_MS < tray->run.expires_ms;
}

/* A user value, trimmed and checked. Whether a fault matters depends on the kind. */
struct user {
    struct text text;
    const char *fault;
};

static struct user read_any_user(struct tray *tray, const char *value)
{
    if (value && tray->checked_user.size > 0 && strcmp(value, tray->checked_value) == 0) {
        return (struct user){tray->checked_user, NULL};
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

static inline struct user read_user(struct tray *tray, const char *value)
{
    /* Most are visible ASCII throughout, which one pass settles. */
    size_t size = 0;
    while (value && (unsigned char)(value[size] - '!') <= '~' - '!') {
        size++;
    }
    if (size > 0 && size <= LIMIT_USER_BYTES && value[size] == '\0') {
        return (struct user){{value, size}, NULL};
    }
    return read_any_user(tray, value);
}

/* On failure the ID stays in the tray. */
__attribute__((always_inline)) static inline firn_status
serve(struct tray *tray, const struct user *user, char *out, size_t size)
{
    const struct run *run = &tray->run;
    if (run->has_user && user->fault) {
        return FAIL(FIRN_INVALID_ARGUMENT, "%s", user->fault);
    }
    struct text value = run->has_user ? user->text : (struct text){0};
    size_t length = run->width + value.size;
    if (length >= size) {
        return FAIL(FIRN_INVALID_ARGUMENT, "the ID needs a buffer of %zu bytes, not %zu",
                    length + 1, size);
    }
    text_splice((struct text){tray->next, run->width}, run->user_offset, value, out);
    tray->next += run->width;
    tray->run.count--;
    return FIRN_OK;
}

static firn_status fill(struct cache *cache, struct tray *tray, struct draw *draw,
                        const struct user *user)
{
    uint64_t needed = draw->needed;
    tray->next = draw->texts;
    firn_status status = cache_draw(cache, draw, &tray->run);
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
        tray->taken = (struct demand){0};
    }
    struct user user = read_user(tray, user_value);
    struct draw draw = {.kind = tray->kind,
                        .without_user = user.fault != NULL,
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

firn_status firn_next_text(firn_client *client, const char *kind, const char *user_value, char *out,
                           size_t size)
{
    struct tray *tray = client && kind ? find_tray(client, kind) : NULL;
    if (!tray || tray->run.count == 0 || !is_fresh(tray, client)) {
        return firn_next_text_many(client, kind, user_value, out, size, 1);
    }
    struct user user = tray->run.has_user ? read_user(tray, user_value) : (struct user){0};
    return serve(tray, &user, out, size);
}
