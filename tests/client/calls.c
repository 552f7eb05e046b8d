/* The calls. The word after a call's name picks one of the clients. */
#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver.h"

enum {
    MOST_CLIENTS = 16
};

static firn_client *clients[MOST_CLIENTS];

struct call {
    firn_client **client;
    char **words; /* after the client's number */
    FILE *out;
};

/* The value of the word "NAME=VALUE", or nullptr. */
static const char *text(const struct call *call, const char *name)
{
    size_t size = strlen(name);
    for (char **word = call->words; *word; word++) {
        if (strncmp(*word, name, size) == 0 && (*word)[size] == '=') {
            return *word + size + 1;
        }
    }
    return nullptr;
}

static uint32_t number(const struct call *call, const char *name, uint32_t fallback)
{
    const char *value = text(call, name);
    return value ? (uint32_t)strtoul(value, nullptr, 10) : fallback;
}

static firn_status open_client(const struct call *call)
{
    firn_options options = FIRN_OPTIONS_INIT;
    options.size = number(call, "size", sizeof options);
    options.timeout_ms = number(call, "timeout_ms", 0);
    options.max_age_ms = number(call, "max_age_ms", 0);
    options.no_cache = number(call, "no_cache", 0);
    options.token = text(call, "token");
    options.token_file = text(call, "token_file");
    options.ca_file = text(call, "ca_file");
    options.cert_file = text(call, "cert_file");
    options.key_file = text(call, "key_file");
    options.tls_server_name = text(call, "tls_server_name");
    return firn_open(call->client, text(call, "servers"), &options);
}

static firn_status close_client(const struct call *call)
{
    firn_close(*call->client);
    *call->client = nullptr;
    return FIRN_OK;
}

static firn_status next(const struct call *call)
{
    firn_status status = FIRN_OK;
    for (uint32_t left = number(call, "count", 1); left > 0 && !status; left--) {
        int64_t id = 0;
        status = firn_next(*call->client, &id);
        fprintf(call->out, "%" PRId64 "\t", id);
    }
    return status;
}

static firn_status next_many(const struct call *call)
{
    uint32_t count = number(call, "count", 1);
    int64_t *ids = calloc(count + !count, sizeof *ids);
    firn_status status = firn_next_many(*call->client, ids, count);
    /* With `summary`, only how many of them are above the one before. */
    uint32_t increasing = 0;
    for (uint32_t i = 0, summary = number(call, "summary", 0); i < count; i++) {
        increasing += ids[i] > (i ? ids[i - 1] : 0);
        if (!summary || i + 1 == count) {
            fprintf(call->out, "%" PRId64 "\t", summary ? increasing : ids[i]);
        }
    }
    free(ids);
    return status;
}

static firn_status next_text(const struct call *call)
{
    uint32_t size = number(call, "size", FIRN_TEXT_SIZE);
    const char *kind = text(call, "kind"), *user = text(call, "user");
    char *id = calloc(size, 1);
    firn_status status = FIRN_OK;
    for (uint32_t left = number(call, "count", 1); left > 0 && !status; left--) {
        status = firn_next_text(*call->client, kind, user, id, size);
        fprintf(call->out, "%s\t", id);
    }
    free(id);
    return status;
}

static firn_status next_text_many(const struct call *call)
{
    size_t size = number(call, "size", 64), count = number(call, "count", 1);
    char *ids = calloc(count, size);
    firn_status status = firn_next_text_many(*call->client, text(call, "kind"), text(call, "user"),
                                             ids, size, count);
    for (size_t i = 0; i < count; i++) {
        fprintf(call->out, "%s\t", ids + i * size);
    }
    free(ids);
    return status;
}

static firn_request request_of(const struct call *call)
{
    return (firn_request){.scope = text(call, "scope"),
                          .id = text(call, "id"),
                          .fingerprint = text(call, "fingerprint"),
                          .claim_ms = number(call, "claim_ms", 0),
                          .wait_ms = number(call, "wait_ms", 0),
                          .takeover = number(call, "takeover", 0)};
}

static void print_claim(const struct call *call, firn_claim *claim)
{
    fprintf(call->out, "%s\t%u\t%s\t0x", firn_outcome_name(claim->outcome), claim->attempt,
            claim->owner);
    for (size_t i = 0; i < claim->response_size; i++) {
        fprintf(call->out, "%02x", (unsigned char)claim->response[i]);
    }
    firn_claim_free(claim);
}

/* It lasts while the file `hold` exists. Its response is the bytes 0, 1, 2 and so on. */
static firn_work_result work(void *context, firn_claim *claim)
{
    const struct call *call = context;
    while (text(call, "hold") && access(text(call, "hold"), F_OK) == 0) {
        usleep(5000);
    }
    size_t size = number(call, "response_size", 0);
    unsigned char *response = malloc(size + 1);
    for (size_t i = 0; i < size; i++) {
        response[i] = (unsigned char)i;
    }
    firn_respond(claim, response, size);
    free(response);
    return (firn_work_result)number(call, "result", FIRN_WORK_DONE);
}

static firn_status once(const struct call *call)
{
    firn_request request = request_of(call);
    firn_claim claim;
    firn_status status = firn_once(*call->client, &request, work, (void *)call, &claim);
    print_claim(call, &claim);
    return status;
}

static firn_status begin(const struct call *call)
{
    firn_request request = request_of(call);
    firn_claim claim;
    firn_status status = firn_begin(*call->client, &request, &claim);
    print_claim(call, &claim);
    return status;
}

/* With a response it completes, and without one it aborts. */
static firn_status finish(const struct call *call)
{
    firn_request request = request_of(call);
    firn_claim claim = {};
    snprintf(claim.owner, sizeof claim.owner, "%s", text(call, "owner"));
    const char *response = text(call, "response");
    return response ? firn_complete(*call->client, &request, &claim, response, strlen(response))
                    : firn_abort(*call->client, &request, &claim);
}

static firn_status inspect(const struct call *call)
{
    firn_record record;
    firn_status status =
        firn_inspect(*call->client, text(call, "scope"), text(call, "id"), &record);
    fprintf(call->out, "%s\t%u\t%zu", firn_outcome_name(record.outcome), record.attempt,
            record.response_size);
    return status;
}

static firn_status request_id(const struct call *call)
{
    char id[FIRN_TEXT_SIZE] = "";
    firn_status status = firn_request_id(*call->client, text(call, "scope"), id, sizeof id);
    fputs(id, call->out);
    return status;
}

static firn_status take(const struct call *call)
{
    firn_allowance got;
    firn_status status = firn_take(*call->client, text(call, "policy"), text(call, "key"),
                                   number(call, "cost", 1), text(call, "request_id"), &got);
    fprintf(call->out, "%s\t%" PRId64 "\t%d\t%" PRId64, firn_outcome_name(got.outcome),
            got.remaining, got.replayed, got.retry_after_ms);
    return status;
}

/* With `to` it makes a transition, with `create` it creates, and otherwise it gets. */
static firn_status state(const struct call *call)
{
    firn_transition move = {text(call, "machine"),      text(call, "id"),
                            text(call, "source"),       text(call, "to"),
                            number(call, "version", 0), text(call, "request_id")};
    firn_state got;
    firn_status status;
    if (move.to) {
        status = firn_state_transition(*call->client, &move, &got);
    } else if (text(call, "create")) {
        status = firn_state_create(*call->client, move.machine, move.id, move.request_id, &got);
    } else {
        status = firn_state_get(*call->client, move.machine, move.id, &got);
    }
    fprintf(call->out, "%s\t%s\t%" PRId64 "\t%d", firn_outcome_name(got.outcome), got.name,
            got.version, got.replayed);
    return status;
}

firn_status calls_run(char **words, FILE *out)
{
    static const struct {
        const char *name;
        firn_status (*run)(const struct call *call);
    } calls[] = {
        {"open", open_client}, {"close", close_client},    {"next", next},
        {"many", next_many},   {"text", next_text},        {"texts", next_text_many},
        {"once", once},        {"begin", begin},           {"finish", finish},
        {"inspect", inspect},  {"request_id", request_id}, {"take", take},
        {"state", state},
    };
    size_t client = strtoul(words[1], nullptr, 10);
    assert(client < MOST_CLIENTS);
    for (size_t i = 0; i < sizeof calls / sizeof calls[0]; i++) {
        if (strcmp(words[0], calls[i].name) == 0) {
            return calls[i].run(&(struct call){&clients[client], words + 2, out});
        }
    }
    abort();
}
