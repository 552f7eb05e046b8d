/* An order service whose requests are safe to retry. It reads one request a line, and answers each:
 *
 *     REQUEST_ID create USER     created ORDER
 *     REQUEST_ID pay ORDER       paid ORDER
 *     REQUEST_ID ship ORDER      shipped ORDER
 *
 * After an answer that starts with "retry", send the line again. After "refused", do not.
 *
 * The guard stops a retry of one request, the state machine stops two requests from paying for one
 * order, and a bucket limits how fast a user orders. The database has the last word.
 *
 *     firnd --dev --config client/examples/orders/firnd.conf
 *     cmake --build build/release --target example_orders
 *     echo 'r1 create ann' | build/release/bin/example_orders build/orders.db */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <firn.h>

#include "database.h"

struct order_request {
    firn_client *firn;
    const char *database;
    const char *verb, *subject;
    struct row row; /* the request's ID, what it asks for, and its response */
};

#define RESPOND(request, ...)                                                                      \
    snprintf((request)->row.response, sizeof(request)->row.response, __VA_ARGS__)

#define DATABASE_FAILED "retry: the database failed"
#define ID_REUSED "refused: that request ID was used for something else"

/* Firn's calls carry the request's ID, so a retry may repeat one that failed or was cut off. An
 * invalid call is not stored: it may name a bucket or a machine that the daemon has yet to get. */
static firn_work_result give_up(struct order_request *request, firn_status status)
{
    bool refused = status == FIRN_INVALID_ARGUMENT || status == FIRN_NOT_FOUND;
    RESPOND(request, "%s: %s", refused ? "refused" : "retry", firn_last_error());
    return status == FIRN_NOT_FOUND ? FIRN_WORK_DONE : FIRN_WORK_NOT_DONE;
}

/* This is the effect: a real service would store the order, or charge the card, here. */
static firn_work_result commit(struct order_request *request)
{
    if (database_insert(request->database, &request->row)) {
        return FIRN_WORK_DONE;
    }
    RESPOND(request, DATABASE_FAILED);
    return FIRN_WORK_IN_DOUBT;
}

static firn_work_result create(struct order_request *request)
{
    const char *user = request->subject, *request_id = request->row.request_id;
    firn_allowance allowance;
    firn_status status = firn_take(request->firn, "orders", user, 1, request_id, &allowance);
    if (status != FIRN_OK) {
        return give_up(request, status);
    }
    if (allowance.outcome == FIRN_DENIED) {
        RESPOND(request, "retry: too many orders; wait %lld ms",
                (long long)allowance.retry_after_ms);
        return FIRN_WORK_NOT_DONE;
    }
    char order[FIRN_TEXT_SIZE];
    firn_state state;
    status = firn_next_text(request->firn, "business", user, order, sizeof order);
    if (status == FIRN_OK) {
        status = firn_state_create(request->firn, "order", order, request_id, &state);
    }
    if (status != FIRN_OK) {
        return give_up(request, status);
    }
    RESPOND(request, "created %s", order);
    return commit(request);
}

static firn_work_result advance(struct order_request *request, const char *from, const char *to)
{
    const firn_transition transition = {
        .machine = "order",
        .id = request->subject,
        .from = from,
        .to = to,
        .request_id = request->row.request_id,
    };
    firn_state state;
    firn_status status = firn_state_transition(request->firn, &transition, &state);
    if (status != FIRN_OK) {
        return give_up(request, status);
    }
    if (state.outcome == FIRN_CONFLICT) {
        RESPOND(request, "refused: the order is %s", state.name);
        return FIRN_WORK_DONE;
    }
    RESPOND(request, "%s %s", to, request->subject);
    return commit(request);
}

/* "paid" says who won the right to charge. Whether they lived to do it is in the database. */
static firn_work_result ship(struct order_request *request)
{
    char payment[sizeof request->row.fingerprint];
    snprintf(payment, sizeof payment, "pay %s", request->subject);
    struct row row;
    switch (database_find(request->database, BY_FINGERPRINT, payment, &row)) {
    case LOOKUP_FOUND:
        return advance(request, "paid", "shipped");
    case LOOKUP_MISSING:
        RESPOND(request, "refused: the order has no payment");
        return FIRN_WORK_DONE;
    default:
        RESPOND(request, DATABASE_FAILED);
        return FIRN_WORK_NOT_DONE;
    }
}

static firn_work_result perform(struct order_request *request)
{
    if (strcmp(request->verb, "create") == 0) {
        return create(request);
    }
    if (strcmp(request->verb, "pay") == 0) {
        return advance(request, "created", "paid");
    }
    if (strcmp(request->verb, "ship") == 0) {
        return ship(request);
    }
    RESPOND(request, "refused: say create, pay or ship");
    return FIRN_WORK_DONE;
}

/* Takes the response from the database, if the request is there. */
static enum lookup recall(struct order_request *request)
{
    struct row row;
    enum lookup lookup =
        database_find(request->database, BY_REQUEST_ID, request->row.request_id, &row);
    if (lookup == LOOKUP_FAILED) {
        RESPOND(request, DATABASE_FAILED);
    } else if (lookup == LOOKUP_FOUND && strcmp(row.fingerprint, request->row.fingerprint) != 0) {
        RESPOND(request, ID_REUSED);
    } else if (lookup == LOOKUP_FOUND) {
        request->row = row;
    }
    return lookup;
}

static firn_work_result work(void *context, firn_claim *claim)
{
    struct order_request *request = context;
    /* After a takeover (claim->attempt > 1), the last owner may have got as far as the database.
     * So may a request that the guard has since forgotten. */
    enum lookup lookup = recall(request);
    if (lookup == LOOKUP_FAILED) {
        return FIRN_WORK_NOT_DONE;
    }
    firn_work_result result = lookup == LOOKUP_FOUND ? FIRN_WORK_DONE : perform(request);
    const char *response = request->row.response;
    return firn_respond(claim, response, strlen(response)) == FIRN_OK ? result : FIRN_WORK_IN_DOUBT;
}

static void serve(struct order_request *request)
{
    const firn_request guarded = {
        .scope = "orders",
        .id = request->row.request_id,
        .fingerprint = request->row.fingerprint,
        .wait_ms = 2000,
        .takeover = true,
    };
    firn_claim claim;
    firn_status status = firn_once(request->firn, &guarded, work, request, &claim);
    switch (claim.outcome) {
    case FIRN_ACQUIRED: /* `work` has set the response, which is true even if it was not stored */
        break;
    case FIRN_REPLAY:
        RESPOND(request, "%s", claim.response);
        break;
    case FIRN_IN_PROGRESS:
        RESPOND(request, "retry: it is in progress");
        break;
    case FIRN_CONFLICT:
        RESPOND(request, ID_REUSED);
        break;
    default: /* Without the guard, start nothing; but the database knows what is finished. */
        give_up(request, status);
        recall(request);
    }
    firn_claim_free(&claim);
}

static void answer(firn_client *firn, const char *database, char *line)
{
    struct order_request request = {.firn = firn, .database = database};
    struct row *row = &request.row;
    const char *spaces = " \t\r\n";
    const char *id = strtok(line, spaces);
    request.verb = strtok(nullptr, spaces);
    request.subject = strtok(nullptr, spaces);
    if (!request.subject || strtok(nullptr, spaces)) {
        RESPOND(&request, "refused: send REQUEST_ID VERB SUBJECT");
    } else if (strlen(id) >= sizeof row->request_id ||
               strlen(request.verb) + 1 + strlen(request.subject) >= sizeof row->fingerprint) {
        RESPOND(&request, "refused: the request is too long");
    } else {
        snprintf(row->request_id, sizeof row->request_id, "%s", id);
        snprintf(row->fingerprint, sizeof row->fingerprint, "%s %s", request.verb, request.subject);
        serve(&request);
    }
    puts(row->response);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s DATABASE_FILE   (FIRN_SERVER names the daemons)\n", argv[0]);
        return 2;
    }
    firn_client *firn;
    if (firn_open(&firn, nullptr, nullptr) != FIRN_OK) {
        fprintf(stderr, "%s\n", firn_last_error());
        return 1;
    }
    char *line = nullptr;
    for (size_t size = 0; getline(&line, &size, stdin) > 0;) {
        answer(firn, argv[1], line);
    }
    free(line);
    firn_close(firn);
    return 0;
}
