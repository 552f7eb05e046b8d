#include "servers.h"

#include <sys/param.h>

enum {
    NAME_BOUND_MS = 60000,
    STAND_IN_BOUND_MS = 2000,
    MAX_LINKS = 64,
};

/* Replication. */

static bool bars_stand_ins(const struct servers *servers, const struct server *primary)
{
    const struct run *run = servers->run;
    return primary->deposed && run->topology == TOPOLOGY_REPLICAS &&
           run_keeps(run, BOUND_STAND_IN) &&
           (run->info_blocked || run->now_ms <= primary->deposed_ms + STAND_IN_BOUND_MS);
}

static void link_up(struct servers *servers, struct server *replica)
{
    struct server *primary = &servers->all[replica->primary];
    if (!replica->up || !primary->up || primary->primary != NO_SERVER ||
        bars_stand_ins(servers, primary) || servers->link_count == MAX_LINKS) {
        replica->relink_ms = servers->run->now_ms + 1000;
        return;
    }
    if (!primary->has_backlog) {
        primary->has_backlog = true;
        primary->replid = ++servers->serial;
    }
    replica->linked = replica->listed = replica->has_backlog = replica->has_replicated = true;
    replica->link = UINT64_C(1) << servers->link_count++;
    replica->relink_ms = NEVER;
    primary->links |= replica->link;
    server_catch_up(replica, primary);
    TRACE(servers->run, "redis %d follows redis %d", servers_index(servers, replica),
          replica->primary);
}

void servers_unlink(struct servers *servers, struct server *replica, int64_t for_ms)
{
    if (replica->linked) {
        replica->unlinked_ms = servers->run->now_ms;
    }
    replica->linked = false;
    replica->relink_ms = servers->run->now_ms + for_ms;
}

static void drop_replicas(struct servers *servers, const struct server *primary, int64_t for_ms)
{
    for (struct server *other = servers->all; other < servers->all + servers->count; other++) {
        if (other->primary == servers_index(servers, primary)) {
            servers_unlink(servers, other, for_ms + run_duration(servers->run));
            other->listed = false;
        }
    }
}

void servers_repoint(struct servers *servers, struct server *server)
{
    drop_replicas(servers, server, 0);
    servers_unlink(servers, server, dice_between(&servers->run->dice, 0, 1000));
    server->primary = servers->current;
    server->listed = server->deposed = false;
    server->link = 0;
    /* Sentinel closes a demoted server's connections; REPLICAOF alone does not. */
    server->session += dice_percent(&servers->run->dice, 50);
}

/* Stopping and starting. */

static void start(struct servers *servers, struct server *server)
{
    server->up = true;
    server->restart_ms = NEVER;
    server->run_id = ++servers->serial;
    server->replid = ++servers->serial;
    server->has_backlog = server->has_replicated = false;
    /* A script tells a restarted primary from a promoted replica by when it started. */
    if (servers->run->topology == TOPOLOGY_REPLICAS && run_keeps(servers->run, BOUND_CLOCK)) {
        server->skew_ms =
            MAX(server->skew_ms, servers->latest_write_ms - CLOCK_BOUND_MS - servers->run->now_ms);
    }
    server->started_ms = servers->run->now_ms + server->skew_ms;
}

void servers_init(struct servers *servers, struct run *run)
{
    *servers = (struct servers){
        .run = run,
        .count = run->topology == TOPOLOGY_SINGLE ? 1 : dice_between(&run->dice, 2, MAX_SERVERS),
        .announce_ms = NEVER,
    };
    for (int i = 0; i < servers->count; i++) {
        struct server *server = &servers->all[i];
        server->skew_ms = dice_between(&run->dice, -500, 500);
        start(servers, server);
        server->started_ms -= run_duration(run);
        server->primary = i == 0 ? NO_SERVER : 0;
        bool late = dice_percent(&run->dice, 20);
        server->relink_ms = i == 0 ? NEVER : run->now_ms + (late ? run_duration(run) : 0);
    }
}

void servers_crash(struct servers *servers, struct server *server, int64_t for_ms)
{
    server->up = false;
    server->session++;
    server->restart_ms = servers->run->now_ms + for_ms;
    drop_replicas(servers, server, for_ms);
    if (server->primary != NO_SERVER) {
        servers_unlink(servers, server, for_ms);
    }
}

void servers_replace_data(struct servers *servers, struct server *server, struct store store)
{
    server->store = store;
    for (struct server *other = servers->all; other < servers->all + servers->count; other++) {
        other->counted_with = 0;
        if (other->linked && other->primary == servers_index(servers, server) &&
            dice_percent(&servers->run->dice, 50)) {
            other->store = store;
        }
    }
}

static void depose(struct servers *servers, struct server *old, const struct server *successor)
{
    struct run *run = servers->run;
    bool followed = successor->primary == servers_index(servers, old);
    old->deposed = true;
    old->deposed_ms = run->now_ms;
    old->successor_link = followed ? successor->link : 0;
    old->named_until_ms = run->now_ms + run_duration(run);
    for (struct server *other = servers->all; other < servers->all + servers->count; other++) {
        if (other != successor && other->primary == servers_index(servers, old) &&
            !(other->link & successor->counted_with) && run->info_blocked &&
            bars_stand_ins(servers, old)) {
            servers_unlink(servers, other, 0);
        }
    }
    if (run->topology == TOPOLOGY_SENTINEL) {
        servers->announce_ms = old->named_until_ms;
    } else if (run_keeps(servers->run, BOUND_NAME)) {
        int64_t limit_ms = successor->unlinked_ms + NAME_BOUND_MS;
        old->named_until_ms = MIN(old->named_until_ms, limit_ms);
        old->session += limit_ms <= run->now_ms;
    }
}

void servers_promote(struct servers *servers, struct server *replica)
{
    servers_unlink(servers, replica, 0);
    depose(servers, &servers->all[servers->current], replica);
    servers->current = servers_index(servers, replica);
    replica->primary = NO_SERVER;
    replica->relink_ms = NEVER;
    replica->listed = false;
    replica->links = 0;
    replica->replid = ++servers->serial;
}

int64_t servers_next_ms(const struct servers *servers)
{
    int64_t next_ms = servers->announce_ms;
    for (int i = 0; i < servers->count; i++) {
        next_ms = MIN(next_ms, MIN(servers->all[i].restart_ms, servers->all[i].relink_ms));
    }
    return next_ms;
}

void servers_step(struct servers *servers)
{
    int64_t now_ms = servers->run->now_ms;
    for (struct server *server = servers->all; server < servers->all + servers->count; server++) {
        if (server->restart_ms <= now_ms) {
            TRACE(servers->run, "redis %d starts", servers_index(servers, server));
            start(servers, server);
        }
        if (server->relink_ms <= now_ms) {
            link_up(servers, server);
        }
    }
    if (servers->announce_ms <= now_ms) {
        TRACE(servers->run, "the Sentinels name redis %d", servers->current);
        servers->announced = servers->current;
        servers->epoch++;
        servers->announce_ms = NEVER;
    }
}

int64_t servers_heal(struct servers *servers)
{
    int64_t now_ms = servers->run->now_ms;
    int64_t skew_ms =
        MAX(servers->all[servers->current].skew_ms, servers->latest_write_ms - now_ms);
    bool replicas_are_gone = dice_percent(&servers->run->dice, 5);
    for (int i = 0; i < servers->count; i++) {
        struct server *server = &servers->all[i];
        server->skew_ms = skew_ms;
        server->wild_until_ms = 0;
        server->restart_ms = server->up ? NEVER : now_ms;
        if (i != servers->current && !(server->linked && server->primary == servers->current)) {
            servers_repoint(servers, server);
        }
        if (i != servers->current && replicas_are_gone) {
            servers_unlink(servers, server, YEAR_MS);
        }
    }
    servers->announce_ms = servers->announce_ms == NEVER ? NEVER : now_ms;
    servers->sentinels_back_ms = 0;
    return skew_ms;
}
