#include "exchange.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "failure.h"
#include "firn/v1/daemon.pb-c.h"
#include "thread.h"

enum {
    LONGEST_PAUSE_MS = 50,
    SCOUTING_MS = 200
};

/* An exchange on its way. */
struct journey {
    struct router *router;
    struct exchange *exchange;
    struct route route;
    unsigned attempts, silences; /* so far */
    bool in_doubt;               /* a daemon may have acted on it */
    bool token_renewed;
    firn_status incurable; /* the latest failure that trying again will not cure */
    /* In this round: */
    bool declined;
    bool hopeful; /* a daemon failed in a way that may pass */
};

/* A frozen daemon must leave time to try the others, and a slow one gets longer each round. */
static int64_t patience_ms(const struct journey *journey)
{
    size_t choices = journey->route.choices;
    int64_t timeout_ms = MIN(router_settings(journey->router)->timeout_ms, LIMIT_TIMEOUT_MS);
    int64_t share_ms = timeout_ms / (int64_t)(MIN(choices, 4) + 1) + 1;
    return share_ms << MIN(journey->silences / choices, 2);
}

static firn_status send_request(struct journey *journey, struct trip *trip)
{
    struct exchange *exchange = journey->exchange;
    int64_t wait_ms = trip->deadline_ms - exchange->sent_ms;
    struct envelope envelope = {
        .method = exchange->method,
        .request = exchange->request,
        .token = journey->route.token.text,
        /* A little less than we wait, so that the daemon's reason for being late still arrives. */
        .timeout_ms = (uint32_t)MAX(wait_ms - wait_ms / 10, 1),
    };
    uint8_t *bytes;
    firn_status status = envelope_write(&envelope, &bytes, &trip->request_size);
    if (!status) {
        trip->request = bytes;
        trip->response_type = exchange->response_type;
        status = journey->route.link->type->exchange(journey->route.link, trip);
        exchange->response = trip->response;
        free(bytes);
    }
    return status;
}

bool exchange_may_pass(firn_status status)
{
    return status == FIRN_UNAVAILABLE || status == FIRN_DEADLINE_EXCEEDED || status == FIRN_UNKNOWN;
}

/* For a call with no effect, RESOURCE_EXHAUSTED means a daemon with too many calls waiting. For the
 * others it may be a limit that every daemon shares. */
static bool is_passing(const struct exchange *exchange, firn_status status)
{
    return exchange_may_pass(status) ||
           (status == FIRN_RESOURCE_EXHAUSTED && !exchange->has_effect);
}

/* Tries the route's daemon. With VERDICT_SERVED, *status is the outcome of the whole exchange. */
static enum verdict attempt(struct journey *journey, firn_status *status)
{
    struct exchange *exchange = journey->exchange;
    exchange->sent_ms = thread_now_ms();
    exchange->daemon = journey->route.daemon;
    int64_t patient_until_ms = exchange->sent_ms + patience_ms(journey);
    struct trip trip = {.deadline_ms = MIN(patient_until_ms, exchange->deadline_ms)};

    *status = send_request(journey, &trip);
    if (!trip.request) {
        return VERDICT_SERVED;
    }
    /* The last attempt is often cut short by the deadline, which says nothing of the daemon. */
    bool hurried = *status == FIRN_DEADLINE_EXCEEDED && trip.deadline_ms < patient_until_ms;
    journey->silences += *status == FIRN_DEADLINE_EXCEEDED && (!hurried || journey->attempts == 0);
    journey->attempts++;
    journey->in_doubt |= trip.sent && !(trip.answered && *status == FIRN_UNAVAILABLE);
    if (trip.answered) {
        return is_passing(exchange, *status) ? VERDICT_DECLINED : VERDICT_SERVED;
    }
    return hurried ? VERDICT_UNDECIDED : VERDICT_UNREACHABLE;
}

/* Tries each daemon once. True if one gave the outcome, which is then in *status. */
static bool go_round(struct journey *journey, firn_status *status)
{
    struct router *router = journey->router;
    journey->route.tried = 0;
    journey->declined = false;
    journey->hopeful = false;
    while (thread_now_ms() < journey->exchange->deadline_ms &&
           router_next(router, &journey->route, status)) {
        enum verdict verdict = *status ? VERDICT_UNREACHABLE : attempt(journey, status);
        router_report(router, &journey->route, verdict,
                      verdict == VERDICT_SERVED ? nullptr : firn_last_error());
        if (verdict != VERDICT_SERVED) {
            journey->declined |= verdict == VERDICT_DECLINED;
            bool passing = is_passing(journey->exchange, *status);
            journey->hopeful |= passing;
            journey->incurable = passing ? journey->incurable : *status;
        } else if (*status == FIRN_UNAUTHENTICATED && !journey->token_renewed &&
                   router_renew_token(router, &journey->route.token)) {
            journey->token_renewed = true;
            journey->route.tried = 0;
        } else {
            return true;
        }
    }
    return false;
}

firn_status exchange_run(struct router *router, struct exchange *exchange)
{
    struct journey journey = {.router = router, .exchange = exchange};
    if (exchange->deadline_ms == 0) {
        exchange->deadline_ms = thread_now_ms() + router_settings(router)->timeout_ms;
    }
    for (int64_t pause_ms = 1;; pause_ms = MIN(pause_ms * 2, LONGEST_PAUSE_MS)) {
        firn_status status;
        if (go_round(&journey, &status)) {
            return status;
        }
        bool unsettled = exchange->has_effect && journey.in_doubt;
        bool misconfigured = journey.incurable && !journey.declined && !unsettled;
        if (misconfigured && !journey.hopeful && !router_lacks_addresses(router)) {
            return router_fail(router, journey.incurable, "cannot connect");
        }
        if (router_is_interrupted(router) ||
            (exchange->impatient && journey.declined && !unsettled)) {
            return router_fail(router, FIRN_UNAVAILABLE, "no daemon can serve this call now");
        }
        thread_sleep_until(MIN(thread_now_ms() + pause_ms, exchange->deadline_ms));
        if (thread_now_ms() >= exchange->deadline_ms) {
            if (misconfigured) {
                return exchange_fail_late(router, journey.incurable);
            }
            bool silent = !exchange->has_effect && journey.silences > 0;
            return exchange_fail_late(router, unsettled || silent ? FIRN_DEADLINE_EXCEEDED
                                                                  : FIRN_UNAVAILABLE);
        }
    }
}

void exchange_escape_lag(struct router *router, const struct exchange *lagging)
{
    Firn__V1__GetStatusRequest request = FIRN__V1__GET_STATUS_REQUEST__INIT;
    struct exchange exchange = {
        .method = "Daemon.GetStatus",
        .request = &request.base,
        .response_type = &firn__v1__get_status_response__descriptor,
        .deadline_ms = MIN(thread_now_ms() + SCOUTING_MS, lagging->deadline_ms),
    };
    struct journey journey = {.router = router, .exchange = &exchange};
    firn_status status;
    if (!router_plan_scouting(router, lagging->daemon, &journey.route) ||
        !router_next(router, &journey.route, &status)) {
        return;
    }
    if (!status) {
        attempt(&journey, &status);
    }
    const Firn__V1__GetStatusResponse *other = exchange.response;
    bool better = other && other->ready && other->lag_ms <= EXCHANGE_TOLERABLE_LAG_MS / 2;
    router_report(router, &journey.route, better ? VERDICT_SERVED : VERDICT_UNDECIDED, nullptr);
    envelope_free_response(exchange.response);
}

firn_status exchange_fail_late(struct router *router, firn_status status)
{
    char summary[64];
    snprintf(summary, sizeof summary, "no daemon served the call within %" PRId64 " ms",
             router_settings(router)->timeout_ms);
    return router_fail(router, status, summary);
}
