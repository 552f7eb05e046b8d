#include "program/check.h"

#include <stdio.h>
#include <string.h>

#include "api/auth.h"
#include "base/clock.h"
#include "base/memory.h"
#include "issue/draw.h"
#include "lease/directory.h"
#include "lease/leases.h"
#include "program/probe.h"
#include "retries/retries.h"
#include "transport/listener.h"
#include "transport/nng/credentials.h"
#include "transport/nng/port.h"

static void print_layout(const struct layout *layout)
{
    char text[LAYOUT_TEXT_BYTES];
    char end[CALENDAR_TEXT_BYTES];
    layout_describe(layout, text);
    calendar_format(layout_end_ms(layout), end);
    printf("layout: %s, slots %d-%d; the time field ends at %s\ntimezone: %s\n", text,
           layout->first_slot, layout->last_slot, end, calendar_zone());
}

/* The sample holds no lease, so it is not an ID to keep. */
static void print_sample(const struct kind *kind, const struct layout *layout)
{
    const struct template_needs *needs = template_needs(kind->template);
    int64_t now_ms = clock_wall_ms();
    struct id_run run = {layout_pack(layout, (struct snowflake){now_ms, layout->first_slot, 0}), 1};
    struct block block = {1, 1, now_ms};
    struct arena arena = {};
    struct draw draw = {
        .form = DRAW_TEXT,
        .user = text_of("USER123"),
        .arena = &arena,
        .template = kind->template,
        .taken = 1,
        .snowflakes = {.runs = &run, .run_count = needs->snowflake},
        .numbers = {.blocks = &block, .block_count = needs->number},
        .step = 1,
        .day = calendar_day(now_ms),
    };
    struct error unused;
    const char *sample = draw_render_strings(&draw, &unused)[0];
    printf("  %-12s %-38s %zu bytes, at most %zu%s\n", kind->name, sample, strlen(sample),
           needs->max_bytes, needs->user ? " and the user value" : "");
    arena_release(&arena);
}

static bool check_nng_address(const struct features *features, const char *url, struct error *error)
{
    /* Claiming a path would lock it, and a running daemon may hold that lock. */
    if (strncmp(url, "ipc://", strlen("ipc://")) == 0) {
        return true;
    }
    struct port port;
    struct credentials credentials = {};
    bool valid = port_claim(&port, features, url, error) &&
                 (!port.tls || credentials_load(&credentials, &features->settings->tls, error));
    credentials_release(&credentials);
    port_release(&port);
    return valid || error_wrap(error, "cannot listen on %s", url);
}

static bool check_listeners(const struct features *features, struct error *error)
{
    const struct settings *settings = features->settings;
    const struct listener_options ports[] = {{.name = "http", .address = settings->http},
                                             {.name = "grpc", .address = settings->grpc}};
    bool valid = true;
    for (size_t i = 0; valid && i < COUNT_OF(ports); i++) {
        valid = !ports[i].address || listener_check(features, &ports[i], error);
    }
    for (size_t i = 0; valid && i < settings->listen.count; i++) {
        valid = check_nng_address(features, settings->listen.items[i], error);
    }
    return valid;
}

/* These read their files and check their settings as they open, and touch no Redis. */
static bool check_parts(const struct settings *settings, const struct layout *layout,
                        struct error *error)
{
    struct auth *auth = auth_open(&settings->auth, error);
    if (!auth) {
        return false;
    }
    bool may_listen =
        check_listeners(&(struct features){.settings = settings, .auth = auth}, error);
    auth_close(auth);
    if (!may_listen) {
        return false;
    }
    struct retries *retries = retries_open(settings, nullptr, nullptr, error);
    retries_close(retries);
    return retries && leases_check_settings(settings, layout, error);
}

struct comparison {
    struct loop *loop;
    struct error *error;
    bool succeeded;
};

static void on_compared(struct directory_query *query, const struct error *error)
{
    struct comparison *comparison = query->context;
    comparison->succeeded = !error;
    if (error) {
        *comparison->error = *error;
    }
    loop_stop(comparison->loop);
}

static bool check_namespace(const struct settings *settings, const struct lease_site *site,
                            struct arena *arena, struct error *error)
{
    struct comparison comparison = {.loop = loop_create(), .error = error};
    struct directory_query query = {
        .arena = arena, .deadline_ms = INT64_MAX, .done = on_compared, .context = &comparison};
    struct redis *redis = redis_open(comparison.loop, &settings->redis, REDIS_PLAIN, error);
    if (redis) {
        directory_compare(&(struct lease_directory){site, redis}, &query);
        loop_run(comparison.loop);
    }
    redis_close(redis);
    loop_destroy(comparison.loop);
    if (comparison.succeeded) {
        printf("namespace \"%s\": %s\n", settings->namespace,
               query.in_use ? "has this layout and time zone"
                            : "new; its first daemon will fix its layout and time zone");
    }
    return comparison.succeeded;
}

/* If the namespace cannot be read at all, the probe is the better one to say why. */
static bool check_redis(const struct settings *settings, const struct layout *layout,
                        struct error *error)
{
    struct arena arena = {};
    struct lease_site site = lease_site_of(settings->namespace, settings->instance, layout, &arena);
    bool agrees = check_namespace(settings, &site, &arena, error);
    bool differs = !agrees && error->status == STATUS_ALREADY_EXISTS;
    bool usable =
        !differs && probe_redis(&settings->redis, arena_format(&arena, "%s:check", site.hash_key),
                                stdout, error);
    arena_release(&arena);
    return agrees && usable;
}

bool check_settings(const struct settings *settings, const struct kinds *kinds, struct error *error)
{
    const struct layout *layout = kinds->rules.layout;
    if (!check_parts(settings, layout, error)) {
        return false;
    }
    print_layout(layout);
    puts("kinds (samples, not IDs to keep):");
    for (size_t i = 0; i < kinds->count; i++) {
        print_sample(&kinds->items[i], layout);
    }
    return !settings->redis.url || check_redis(settings, layout, error);
}
