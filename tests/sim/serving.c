#include "serving.h"

#include <sys/param.h>

#include "mirror.h"

struct connection serving_connect(struct servers *servers, int server)
{
    return (struct connection){(uint64_t)++servers->serial, server, servers->all[server].session,
                               0};
}

struct connection serving_dial(struct servers *servers)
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
    return serving_connect(servers, target);
}

bool serving_accepts_writes(const struct servers *servers, const struct connection *connection)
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
    facts.has_replicated = server->has_replicated;
    for (struct server *other = servers->all; other < servers->all + servers->count; other++) {
        if (other->listed && other->primary == servers_index(servers, server)) {
            int64_t silent_ms = other->linked ? 0 : servers->run->now_ms - other->unlinked_ms;
            facts.replicas[facts.replica_count++] =
                (struct listed_replica){servers_index(servers, other), silent_ms / 1000};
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
        run_fail(run, "wild clock: redis %d wrote while a year ahead",
                 servers_index(servers, server));
    }
    run->tally->scripts++;
    run->tally->old_primary_scripts += server->deposed;
    servers->latest_write_ms = MAX(servers->latest_write_ms, clock_ms);
    for (struct server *other = servers->all; other < servers->all + servers->count; other++) {
        if (other->link & counted_links) {
            other->counted_with = counted_links;
        }
        if (other->linked && other->primary == servers_index(servers, server) &&
            dice_percent(&run->dice, 30)) {
            server_catch_up(other, server);
        }
    }
    if (dice_percent(&run->dice, 20)) {
        server->unsynced = server->store;
    }
}

bool serving_run_script(struct servers *servers, struct connection *connection,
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

uint64_t serving_wait(struct servers *servers, const struct connection *connection)
{
    uint64_t links = 0;
    for (struct server *other = servers->all; other < servers->all + servers->count; other++) {
        if (other->primary != connection->server) {
            continue;
        }
        if (other->linked) {
            server_catch_up(other, &servers->all[connection->server]);
        }
        if (other->linked ||
            (other->listed && other->acknowledged_version >= connection->written_version)) {
            links |= other->link;
        }
    }
    return links;
}
