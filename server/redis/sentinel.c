#include "redis/sentinel.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "redis/link.h"
#include "redis/reply.h"

struct sentinels {
    const struct access *access;
    struct link *links[REDIS_MAX_ENDPOINTS]; /* nullptr until the next question */
};

struct ballot {
    struct poll *poll;
    const struct redis_endpoint *voter;
    struct link *const *link;
    struct address address;
    struct sentinel_verdict verdict; /* its epoch is -1 until one is given */
    bool cast;
};

/* Lives until every Sentinel has answered or failed, which may be after the verdict. */
struct poll {
    const char *name;
    sentinels_done *done; /* nullptr once called */
    void *context;
    size_t size, outstanding, best;
    struct error last_error;
    struct ballot ballots[];
};

static void announce(struct poll *poll, const struct sentinel_verdict *verdict)
{
    sentinels_done *done = poll->done;
    poll->done = nullptr;
    if (verdict) {
        done(verdict, nullptr, poll->context);
        return;
    }
    error_wrap(&poll->last_error, "no majority of the %zu Sentinels names one primary for \"%s\"",
               poll->size, poll->name);
    poll->last_error.status = STATUS_UNAVAILABLE;
    done(nullptr, &poll->last_error, poll->context);
}

static bool read_primary(struct ballot *ballot, const redisReply *reply, struct error *error)
{
    struct redis_endpoint_name voter = redis_endpoint_name(ballot->voter);
    if (reply->type == REDIS_REPLY_ERROR) {
        return error_set(error, STATUS_UNAVAILABLE, "Sentinel at %s: %s", voter.text, reply->str);
    }
    int64_t port = strtoll(reply_string(reply, 1), nullptr, 10);
    if (ballot->verdict.epoch < 0 ||
        !redis_endpoint_set(&ballot->verdict.primary, reply_text(reply, 0), port)) {
        return error_set(error, STATUS_UNAVAILABLE,
                         "Sentinel at %s does not know that name, or refuses SENTINEL MASTER",
                         voter.text);
    }
    return true;
}

/* Returns how many agree with this ballot, itself included. */
static size_t cast(struct ballot *ballot)
{
    struct poll *poll = ballot->poll;
    ballot->address = *link_address(*ballot->link);
    size_t votes = 1;
    for (const struct ballot *other = poll->ballots; other < poll->ballots + poll->size; other++) {
        if (other->cast && address_equal(&other->address, &ballot->address)) {
            error_set(&poll->last_error, STATUS_UNAVAILABLE, "two names lead to the one at %s",
                      redis_endpoint_name(ballot->voter).text);
            return 0;
        }
        votes += other->cast && other->verdict.epoch == ballot->verdict.epoch &&
                 redis_endpoint_equal(&other->verdict.primary, &ballot->verdict.primary);
    }
    ballot->cast = true;
    return votes;
}

static void on_epoch(redisReply *reply, const struct error *error, void *context)
{
    struct ballot *ballot = context;
    const char *epoch = error ? nullptr : resp_field(reply, "config-epoch");
    ballot->verdict.epoch = epoch ? strtoll(epoch, nullptr, 10) : -1;
}

static void on_primary(redisReply *reply, const struct error *error, void *context)
{
    struct ballot *ballot = context;
    struct poll *poll = ballot->poll;
    size_t majority = poll->size / 2 + 1, votes = 0;
    poll->outstanding--;
    if (error) {
        poll->last_error = *error;
    } else if (read_primary(ballot, reply, &poll->last_error)) {
        votes = cast(ballot);
    }
    poll->best = MAX(poll->best, votes);
    if (poll->done && votes >= majority) {
        announce(poll, &ballot->verdict);
    } else if (poll->done && poll->best + poll->outstanding < majority) {
        announce(poll, nullptr);
    }
    if (poll->outstanding == 0) {
        free(poll);
    }
}

static void on_ended(const struct error *, void *context)
{
    *(struct link **)context = nullptr;
}

void sentinels_ask(struct sentinels *sentinels, sentinels_done *done, void *context)
{
    const struct redis_url *url = &sentinels->access->url;
    struct poll *poll = memory_zeroed(sizeof *poll + url->endpoint_count * sizeof *poll->ballots);
    poll->name = url->primary_name;
    poll->done = done;
    poll->context = context;
    poll->size = poll->outstanding = url->endpoint_count;
    error_set(&poll->last_error, STATUS_UNAVAILABLE, "they disagree");

    size_t i = 0;
    do {
        struct link **link = &sentinels->links[i];
        if (!*link) {
            *link = link_open(sentinels->access, &url->endpoints[i], PEER_SENTINEL,
                              (struct link_owner){.ended = on_ended, .context = link});
        }
        struct ballot *ballot = &poll->ballots[i];
        *ballot = (struct ballot){.poll = poll, .voter = &url->endpoints[i], .link = link};
        /* While a failover runs, MASTER already gives the new epoch, but with the old address. */
        link_send(*link, RESP_WORDS("SENTINEL", "MASTER", poll->name), on_epoch, ballot);
        link_send(*link, RESP_WORDS("SENTINEL", "GET-MASTER-ADDR-BY-NAME", poll->name), on_primary,
                  ballot);
    } while (++i < poll->size);
}

struct sentinels *sentinels_open(const struct access *access)
{
    struct sentinels *sentinels = memory_zeroed(sizeof *sentinels);
    sentinels->access = access;
    return sentinels;
}

void sentinels_close(struct sentinels *sentinels)
{
    for (size_t i = 0; sentinels && i < COUNT_OF(sentinels->links); i++) {
        link_close(sentinels->links[i]);
    }
    free(sentinels);
}
