/* What a daemon gets from the servers: connections, scripts and WAIT. */
#pragma once

#include <stdint.h>

#include "servers.h"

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

/* serving_dial follows the name, or a Sentinel. */
struct connection serving_connect(struct servers *servers, int server);
struct connection serving_dial(struct servers *servers);
bool serving_accepts_writes(const struct servers *servers, const struct connection *connection);

/* False if the connection broke instead. */
bool serving_run_script(struct servers *servers, struct connection *connection,
                        struct script_call call, struct hearsay *hearsay, struct lease_reply *reply,
                        int64_t *values);

/* The links of the replicas that WAIT would count now. */
uint64_t serving_wait(struct servers *servers, const struct connection *connection);
