#include "router.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>

#include "failure.h"
#include "thread.h"

enum {
    LOOKUP_INTERVAL_MS = 500,
    GATHERING_MS = 100,
    SCOUTING_INTERVAL_MS = 1000,
    /* Behind a load balancer, only a new connection gets away from a daemon that declines. */
    RECONNECT_INTERVAL_MS = 250,
    CLOSE_PATIENCE_MS = 500
};

struct daemon {
    struct address address; /* its server is nullptr while this place is free */
    int64_t rank;           /* the lowest is preferred */
    struct link *link;
    char trouble[400];
};

struct name {
    struct lookup *lookup; /* in progress */
    int64_t next_lookup_ms;
    const char *fault;
};

struct router {
    const struct settings *settings;
    atomic_bool interrupted;

    pthread_mutex_t mutex;
    struct token token;
    struct name names[SERVERS_MAX]; /* one for each server */
    struct daemon daemons[ADDRESSES_MAX];
    size_t places; /* how many of them have ever been used */
    int64_t front_rank, back_rank;
    bool in_trouble;            /* so the names may lead elsewhere by now */
    int64_t gathering_until_ms; /* 0 before the first call */
    size_t scouted;
    int64_t next_scouting_ms;
};

struct router *router_new(const struct settings *settings)
{
    struct router *router = calloc(1, sizeof *router);
    if (router) {
        router->settings = settings;
        router->token = settings->token;
        router->back_rank = UINT32_MAX;
        router->in_trouble = true;
        pthread_mutex_init(&router->mutex, nullptr);
    }
    return router;
}

void router_free(struct router *router)
{
    if (!router) {
        return;
    }
    for (size_t i = 0; i < router->settings->server_count; i++) {
        lookup_release(router->names[i].lookup);
    }
    for (size_t i = 0; i < router->places; i++) {
        link_release(router->daemons[i].link, CLOSE_PATIENCE_MS);
    }
    explicit_bzero(&router->token, sizeof router->token);
    pthread_mutex_destroy(&router->mutex);
    free(router);
}

const struct settings *router_settings(const struct router *router)
{
    return router->settings;
}

static void disconnect(struct daemon *daemon)
{
    link_release(daemon->link, 0);
    daemon->link = nullptr;
}

static void add_daemon(struct router *router, const struct address *address)
{
    size_t place = router->places;
    for (size_t i = 0; i < router->places; i++) {
        const struct address *known = &router->daemons[i].address;
        if (!known->server) {
            place = i;
        } else if (strcmp(known->url, address->url) == 0) {
            return;
        }
    }
    if (place < ADDRESSES_MAX) {
        uint32_t rank;
        if (getrandom(&rank, sizeof rank, GRND_NONBLOCK) != sizeof rank) {
            rank = 0;
        }
        router->daemons[place] = (struct daemon){.address = *address, .rank = rank};
        router->places += place == router->places;
    }
}

/* A name that no longer resolves keeps its addresses: the resolver may be what is down. */
static void finish_lookup(struct router *router, const struct server *server, struct name *name)
{
    const struct address *found;
    size_t count = lookup_addresses(name->lookup, &found, &name->fault);
    for (size_t i = 0; i < router->places && count > 0; i++) {
        struct daemon *daemon = &router->daemons[i];
        bool stays = daemon->address.server != server;
        for (size_t j = 0; j < count && !stays; j++) {
            stays = strcmp(daemon->address.url, found[j].url) == 0;
        }
        if (!stays) {
            disconnect(daemon);
            daemon->address.server = nullptr;
        }
    }
    for (size_t j = 0; j < count; j++) {
        add_daemon(router, &found[j]);
    }
    lookup_release(name->lookup);
    name->lookup = nullptr;
}

static void follow_names(struct router *router)
{
    for (size_t i = 0; i < router->settings->server_count; i++) {
        const struct server *server = &router->settings->servers[i];
        struct name *name = &router->names[i];
        if (router->in_trouble && !name->lookup && thread_now_ms() >= name->next_lookup_ms) {
            name->next_lookup_ms = thread_now_ms() + LOOKUP_INTERVAL_MS;
            name->lookup = lookup_start(server);
        }
        if (name->lookup && lookup_is_done(name->lookup)) {
            finish_lookup(router, server, name);
        }
    }
}

/* The first choice waits a little for every name, or the quickest to resolve would get all clients.
 */
static bool is_gathering(struct router *router)
{
    for (size_t i = 0; i < router->settings->server_count; i++) {
        if (router->names[i].lookup) {
            return thread_now_ms() < router->gathering_until_ms;
        }
    }
    return false;
}

static struct daemon *choose(struct router *router, struct route *route)
{
    struct daemon *best = nullptr;
    route->choices = 0;
    for (size_t i = 0; i < router->places; i++) {
        struct daemon *daemon = &router->daemons[i];
        route->choices += daemon->address.server != nullptr;
        if (daemon->address.server && !(route->tried >> i & 1) &&
            (!best || daemon->rank < best->rank)) {
            best = daemon;
            route->daemon = i;
        }
    }
    return best;
}

bool router_next(struct router *router, struct route *route, firn_status *status)
{
    pthread_mutex_lock(&router->mutex);
    if (router->gathering_until_ms == 0) {
        router->gathering_until_ms =
            thread_now_ms() + MIN(GATHERING_MS, router->settings->timeout_ms / 5);
    }
    follow_names(router);
    struct daemon *daemon =
        router->interrupted || is_gathering(router) ? nullptr : choose(router, route);
    if (daemon) {
        if (daemon->link && daemon->link->broken) {
            disconnect(daemon);
        }
        *status =
            daemon->link ? FIRN_OK : link_open(&daemon->link, &daemon->address, router->settings);
        route->tried |= UINT64_C(1) << route->daemon;
        route->token = router->token;
        route->link = daemon->link;
        if (route->link) {
            route->link->holders++;
        }
    }
    pthread_mutex_unlock(&router->mutex);
    return daemon != nullptr;
}

static void judge(struct router *router, struct daemon *daemon, enum verdict verdict,
                  bool by_choice)
{
    if (verdict == VERDICT_SERVED) {
        /* A slow call to the daemon that was first when it began must not undo a later move. */
        if (!by_choice || daemon->rank >= 0) {
            daemon->rank = --router->front_rank;
        }
    } else if (verdict == VERDICT_UNREACHABLE) {
        daemon->rank = ++router->back_rank;
        disconnect(daemon);
    } else if (verdict == VERDICT_DECLINED &&
               thread_now_ms() - daemon->link->opened_ms >= RECONNECT_INTERVAL_MS) {
        disconnect(daemon);
    }
}

void router_report(struct router *router, struct route *route, enum verdict verdict,
                   const char *trouble)
{
    pthread_mutex_lock(&router->mutex);
    struct daemon *daemon = &router->daemons[route->daemon];
    /* Of the calls that shared a link, the first to fail speaks for all. */
    if (daemon->link == route->link) {
        judge(router, daemon, verdict, route->tried == UINT64_C(1) << route->daemon);
        if (verdict != VERDICT_UNDECIDED || (trouble && !daemon->trouble[0])) {
            *stpncpy(daemon->trouble, trouble ? trouble : "", sizeof daemon->trouble - 1) = '\0';
        }
    }
    router->in_trouble = verdict != VERDICT_SERVED;
    pthread_mutex_unlock(&router->mutex);
    link_release(route->link, 0);
    route->link = nullptr;
}

firn_status router_fail(struct router *router, firn_status status, const char *summary)
{
    const char *separator = ":";
    failure_record("%s", summary);
    pthread_mutex_lock(&router->mutex);
    for (size_t i = 0; i < router->places; i++) {
        const struct daemon *daemon = &router->daemons[i];
        if (daemon->address.server && daemon->trouble[0]) {
            failure_record("%s%s %s: %s", firn_last_error(), separator, daemon->address.url,
                           daemon->trouble);
            separator = ";";
        }
    }
    for (size_t i = 0; i < router->settings->server_count; i++) {
        const struct name *name = &router->names[i];
        if (name->fault || (name->lookup && !lookup_is_done(name->lookup))) {
            failure_record("%s%s cannot look up %s: %s", firn_last_error(), separator,
                           router->settings->servers[i].host,
                           name->fault ? name->fault : "the resolver has not answered");
            separator = ";";
        }
    }
    pthread_mutex_unlock(&router->mutex);
    return status;
}

bool router_renew_token(struct router *router, const struct token *refused)
{
    struct token token;
    const char *path = router->settings->token_file;
    if (!path || credentials_read_token(&token, path) || strcmp(token.text, refused->text) == 0) {
        return false;
    }
    pthread_mutex_lock(&router->mutex);
    router->token = token;
    pthread_mutex_unlock(&router->mutex);
    return true;
}

bool router_plan_scouting(struct router *router, size_t lagging, struct route *route)
{
    int64_t now_ms = thread_now_ms();
    bool planned = false;
    pthread_mutex_lock(&router->mutex);
    if (now_ms >= router->next_scouting_ms) {
        router->next_scouting_ms = now_ms + SCOUTING_INTERVAL_MS;
        router->in_trouble = true;
        follow_names(router);
        for (size_t i = 0; i < router->places && !planned; i++) {
            router->scouted = (router->scouted + 1) % router->places;
            planned = router->scouted != lagging && router->daemons[router->scouted].address.server;
        }
        *route = (struct route){.tried = ~(UINT64_C(1) << router->scouted)};
    }
    pthread_mutex_unlock(&router->mutex);
    return planned;
}

void router_interrupt(struct router *router)
{
    pthread_mutex_lock(&router->mutex);
    router->interrupted = true;
    for (size_t i = 0; i < router->places; i++) {
        struct link *link = router->daemons[i].link;
        if (link) {
            link->type->interrupt(link);
        }
    }
    pthread_mutex_unlock(&router->mutex);
}

bool router_lacks_addresses(struct router *router)
{
    bool lacks = false;
    pthread_mutex_lock(&router->mutex);
    for (size_t i = 0; i < router->settings->server_count; i++) {
        lacks |= router->names[i].lookup || router->names[i].fault;
    }
    pthread_mutex_unlock(&router->mutex);
    return lacks;
}

bool router_is_interrupted(const struct router *router)
{
    return router->interrupted;
}
