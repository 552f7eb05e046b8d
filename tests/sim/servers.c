#include "servers.h"

#include <sys/param.h>

#include "mirror.h"

#define YEAR_MS INT64_C(31536000000)

enum {
    CLOCK_BOUND_MS = 1000,
    NAME_BOUND_MS = 60000,
    STAND_IN_BOUND_MS = 2000,
    MAX_LINKS = 64,
};

static int index_of(const struct servers *servers, const struct server *server)
{
    return (int)(server - servers->all);
}

/* Replication. */

static void copy_to(struct server *replica, const struct server *primary)
{
    replica->store = primary->store;
    replica->acknowledged_version = primary->store.version;
}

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
    replica->linked = replica->listed = replica->has_backlog = true;
    replica->link = UINT64_C(1) << servers->link_count++;
    replica->relink_ms = NEVER;
    primary->links |= replica->link;
    copy_to(replica, primary);
    TRACE(servers->run, "redis %d follows redis %d", index_of(servers, replica), replica->primary);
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
        if (other->primary == index_of(servers, primary)) {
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
    server->has_backlog = false;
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
        if (other->linked && other->primary == index_of(servers, server) &&
            dice_percent(&servers->run->dice, 50)) {
            other->store = store;
        }
    }
}

static void depose(struct servers *servers, struct server *old, const struct server *successor)
{
    struct run *run = servers->run;
    bool followed = successor->primary == index_of(servers, old);
    old->deposed = true;
    old->deposed_ms = run->now_ms;
    old->successor_link = followed ? successor->link : 0;
    old->named_until_ms = run->now_ms + run_duration(run);
    for (struct server *other = servers->all; other < servers->all + servers->count; other++) {
        if (other != successor && other->primary == index_of(servers, old) &&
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
    servers->current = index_of(servers, replica);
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
            TRACE(servers->run, "redis %d starts", index_of(servers, server));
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

/* Serving. */

struct connection servers_connect(struct servers *servers, int server)
{
    return (struct connection){(uint64_t)++servers->serial, server, servers->all[server].session,
                               0};
}

struct connection servers_dial(struct servers *servers)
{
    struct run *run = servers->run;
    int target = run->topology == TOPOLOGY_SENTINEL ? servers->announced : servers->current;
    /* Safety must not rest on where a connection leads: one Sentinel may know before the rest. */
    if (dice_percent(&run->dice, 50)) {
        target = servers->current;
    }
    for (int i = 0; run->topology == TOPOLOGY_REPLICAS && i < servers->count; i++) {
        const struct server *server = &servers->all[i];
        if (server->deposed && run->now_ms < server->named_until_ms &&
            dice_percent(&run->dice, 60)) {
            target = i;
        }
    }
    return servers_connect(servers, target);
}

bool servers_accepts_writes(const struct servers *servers, const struct connection *connection)
{
    const struct server *server = &servers->all[connection->server];
    return server->up && server->session == connection->session && server->primary == NO_SERVER;
}

/* A server that lacks the last write made anywhere is taken to have lost them all. Its clock is
 * then moved forward, if need be, to the very edge of the bound. */
static int64_t read_clock(struct servers *servers, struct server *server)
{
    int64_t now_ms = servers->run->now_ms;
    if (server->store.version != servers->version) {
        servers->latest_lost_write_ms = servers->latest_write_ms;
    }
    if (run_keeps(servers->run, BOUND_CLOCK)) {
        int64_t earliest_ms = servers->latest_lost_write_ms - CLOCK_BOUND_MS;
        server->skew_ms = MAX(server->skew_ms, earliest_ms - now_ms);
    }
    return now_ms + server->skew_ms + (now_ms < server->wild_until_ms ? YEAR_MS : 0);
}

/* Also adds the links that INFO shows to be up to `counted_links`. */
static struct server_facts facts_of(struct servers *servers, struct server *server,
                                    uint64_t *counted_links)
{
    struct server_facts facts = {.now_ms = read_clock(servers, server)};
    if (servers->run->info_blocked) {
        return facts;
    }
    facts.replid = server->replid;
    facts.run_id = server->run_id;
    facts.uptime_s = facts.now_ms / 1000 - server->started_ms / 1000;
    for (struct server *other = servers->all; other < servers->all + servers->count; other++) {
        if (other->listed && other->primary == index_of(servers, server)) {
            int64_t silent_ms = other->linked ? 0 : servers->run->now_ms - other->unlinked_ms;
            facts.replicas[facts.replica_count++] =
                (struct listed_replica){index_of(servers, other), silent_ms / 1000};
            *counted_links |= other->linked ? other->link : 0;
        }
    }
    return facts;
}

static void record_write(struct servers *servers, struct server *server, int64_t clock_ms,
                         uint64_t counted_links)
{
    struct run *run = servers->run;
    if (run->now_ms < server->wild_until_ms) {
        run_fail(run, "wild clock: redis %d wrote while a year ahead", index_of(servers, server));
    }
    run->tally->scripts++;
    run->tally->old_primary_scripts += server->deposed;
    servers->latest_write_ms = MAX(servers->latest_write_ms, clock_ms);
    for (struct server *other = servers->all; other < servers->all + servers->count; other++) {
        if (other->link & counted_links) {
            other->counted_with = counted_links;
        }
        if (other->linked && other->primary == index_of(servers, server) &&
            dice_percent(&run->dice, 30)) {
            copy_to(other, server);
        }
    }
    if (dice_percent(&run->dice, 20)) {
        server->unsynced = server->store;
    }
}

bool servers_run_script(struct servers *servers, struct connection *connection,
                        struct script_call call, struct hearsay *hearsay, struct lease_reply *reply,
                        int64_t *values)
{
    struct run *run = servers->run;
    struct server *server = &servers->all[connection->server];
    struct store *store = &server->store;
    uint64_t counted_links =
        run->info_blocked && call.request->acknowledged ? hearsay->acknowledged_links : 0;
    /* What a primary has forgotten, only the first daemon to reach it can bring back. */
    uint64_t recalled_links = hearsay->version > store->version ? hearsay->seen_links : 0;
    uint64_t known_links = (store->seen_links | recalled_links | counted_links) & server->links;
    if (run->topology == TOPOLOGY_REPLICAS && server->deposed &&
        !(known_links & server->successor_link) && run_keeps(servers->run, BOUND_UNSEEN)) {
        return false;
    }
    call.facts = facts_of(servers, server, &counted_links);
    struct mirror_step step = {store->version, servers->version + 1, store->cursor};
    *reply = store_run(store, &call, values);
    if (run->options.mirror) {
        mirror_check(run->options.mirror, run, step, &call, reply);
    }
    if (!reply->error) {
        store->written_ms = MAX(store->written_ms, call.facts.now_ms);
        hearsay->version = connection->written_version = store->version = ++servers->version;
        hearsay->seen_links = store->seen_links = known_links | counted_links;
        record_write(servers, server, call.facts.now_ms, counted_links);
    }
    return true;
}

uint64_t servers_wait(struct servers *servers, const struct connection *connection)
{
    uint64_t links = 0;
    for (struct server *other = servers->all; other < servers->all + servers->count; other++) {
        if (other->primary != connection->server) {
            continue;
        }
        if (other->linked) {
            copy_to(other, &servers->all[connection->server]);
        }
        if (other->linked ||
            (other->listed && other->acknowledged_version >= connection->written_version)) {
            links |= other->link;
        }
    }
    return links;
}
