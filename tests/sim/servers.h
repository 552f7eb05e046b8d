/* The Redis servers of a run: their clocks, data, replication, name and Sentinels.
 *
 * The bounds of Firn's promise are kept here, and as narrowly as they are stated. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "run.h"
#include "store.h"

enum {
    MAX_SERVERS = 3,
    NO_SERVER = -1,
};

struct server {
    bool up;
    int64_t restart_ms;
    int run_id, replid;
    bool has_backlog;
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

struct connection {
    uint64_t id; /* 0 if there is none */
    int server, session;
    int64_t written_version; /* what WAIT waits for */
};

/* The replica links that a daemon has had the chance to learn of. No shipped code sees this; it
 * only decides what lies within the promise. */
struct hearsay {
    int64_t version;             /* of its last script */
    uint64_t seen_links;         /* from the last script */
    uint64_t acknowledged_links; /* from the last WAIT on this connection */
};

void servers_init(struct servers *servers, struct run *run);

/* When the next restart, link or announcement is due, and making it happen. */
int64_t servers_next_ms(const struct servers *servers);
void servers_step(struct servers *servers);

/* Serving daemons. */

/* servers_dial follows the name, or a Sentinel. */
struct connection servers_connect(struct servers *servers, int server);
struct connection servers_dial(struct servers *servers);
bool servers_accepts_writes(const struct servers *servers, const struct connection *connection);

/* False if the connection broke instead. */
bool servers_run_script(struct servers *servers, struct connection *connection,
                        struct script_call call, struct hearsay *hearsay, struct lease_reply *reply,
                        int64_t *values);

/* The links of the replicas that WAIT would count now. */
uint64_t servers_wait(struct servers *servers, const struct connection *connection);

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
