/* The daemons that a client knows of, in order of preference. Any thread.
 *
 * The order starts at random, which spreads clients over daemons. A daemon that serves a call moves
 * to the front, so the client keeps to it; one that cannot be reached moves to the back. */
#pragma once

#include "link.h"
#include "settings.h"

struct router;

/* One call's way through the daemons. It starts zeroed. */
struct route {
    uint64_t tried;    /* a bit for each daemon; clear it to go round again */
    size_t daemon;     /* the one being tried */
    size_t choices;    /* how many there are */
    struct link *link; /* to it, held until router_report; nullptr if that could not be opened */
    struct token token;
};

enum verdict {
    VERDICT_SERVED,     /* keep to it */
    VERDICT_UNDECIDED,  /* it had too little time to be judged, or was only asked how it is */
    VERDICT_DECLINED,   /* it answered that it cannot serve this call now */
    VERDICT_UNREACHABLE /* dead, frozen, or not what it should be */
};

/* nullptr without memory. `settings` must outlive the router. */
struct router *router_new(const struct settings *settings);
void router_free(struct router *router);

const struct settings *router_settings(const struct router *router);

/* Moves `route` to the best daemon that it has not tried, or returns false. If the link cannot be
 * opened, *status says why. Either way, router_report must follow. */
bool router_next(struct router *router, struct route *route, firn_status *status);

/* `trouble` is what went wrong, or nullptr. */
void router_report(struct router *router, struct route *route, enum verdict verdict,
                   const char *trouble);

/* Whether a name has yet to resolve, so that there may be more daemons to try. */
bool router_lacks_addresses(struct router *router);

/* Fails with `status` and the latest trouble of each daemon and name. */
firn_status router_fail(struct router *router, firn_status status, const char *summary);

/* Reads the token file again. True if the token is now another than `refused`. */
bool router_renew_token(struct router *router, const struct token *refused);

/* True at most once a second, with `route` set to lead to one other daemon than `lagging`: each of
 * them in turn. */
bool router_plan_scouting(struct router *router, size_t lagging, struct route *route);

/* Ends the exchanges in flight, for good. */
void router_interrupt(struct router *router);
bool router_is_interrupted(const struct router *router);
