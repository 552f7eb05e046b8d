/* The Redis servers of a run: their clocks, data, replication, name and Sentinels.
 *
 * The bounds of Firn's promise are kept here and in serving.h, and as narrowly as they are stated.
 */
#pragma once

#include <stdint.h>

#include "run.h"
#include "store.h"

#define YEAR_MS INT64_C(31536000000)

enum {
    CLOCK_BOUND_MS = 1000,
    MAX_SERVERS = 3,
    NO_SERVER = -1,
};

struct server {
    bool up;
    int64_t restart_ms;
    int run_id, replid;
    bool has_backlog;
    bool has_replicated;                    /* from another, since it started */
    int session;                            /* a connection lasts as long as this does */
    int64_t skew_ms, started_ms;            /* the second by its own clock */
    int64_t wild_until_ms;                  /* its clock is a year ahead till then */
    struct store store, unsynced, snapshot; /* the last two are older copies, as on its disk */

    /* As a replica. */
    int primary;
    bool linked;
    bool listed;           /* by its primary, which may not have noticed that the link is down */
    uint64_t link;         /* one bit, new each time that the link comes up */
    uint64_t counted_with; /* the links that a script last counted along with this one */
    int64_t unlinked_ms, relink_ms;
    int64_t acknowledged_version;

    /* As a primary. */
    uint64_t links; /* all that ever led to it */
    bool deposed;
    uint64_t successor_link;
    int64_t deposed_ms, named_until_ms;
};

struct servers {
    struct run *run;
    struct server all[MAX_SERVERS];
    int count;
    int current; /* the last to be promoted */
    int serial, link_count;

    int announced; /* by a majority of Sentinels */
    int64_t epoch, announce_ms, sentinels_back_ms;

    int64_t version, latest_write_ms, latest_lost_write_ms;
};

static inline int servers_index(const struct servers *servers, const struct server *server)
{
    return (int)(server - servers->all);
}

static inline void server_catch_up(struct server *replica, const struct server *primary)
{
    replica->store = primary->store;
    replica->acknowledged_version = primary->store.version;
}

void servers_init(struct servers *servers, struct run *run);

/* When the next restart, link or announcement is due, and making it happen. */
int64_t servers_next_ms(const struct servers *servers);
void servers_step(struct servers *servers);

/* Upsetting them. */

void servers_crash(struct servers *servers, struct server *server, int64_t for_ms);
void servers_unlink(struct servers *servers, struct server *replica, int64_t for_ms);
void servers_replace_data(struct servers *servers, struct server *server, struct store store);
void servers_promote(struct servers *servers, struct server *replica);

/* Makes it a replica of the current primary. */
void servers_repoint(struct servers *servers, struct server *server);

/* Ends every fault, though replicas may stay away for good.
 * Returns how far ahead of true time all their clocks now are. */
int64_t servers_heal(struct servers *servers);
