#include "redis/link.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>

#include "base/clock.h"
#include "base/memory.h"
#include "redis/dial.h"
#include "redis/greeting.h"

enum {
    WATCH_INTERVAL_MS = 2000,
    WRITE_BYTES = 1024 * 1024,
};

struct owed {
    link_reply *done;
    void *context;
    int64_t blocks_ms; /* how long the command itself may take */
};

struct link {
    const struct access *access;
    struct redis_endpoint endpoint;
    enum peer peer;
    struct link_owner owner;
    uint64_t id;

    struct dial *dial;
    struct evbuffer *early; /* commands that wait for the dial */
    struct bufferevent *stream;
    struct address address;
    redisReader *reader;
    struct evbuffer *owed; /* a queue of struct owed */
    bool keep_reply;

    struct event *timer; /* ends the link: at once if it is idle and retiring, or on silence */
    struct event *watch;
    struct lookup *lookup;
    bool retiring;
    struct error reason;
};

static bool is_idle(const struct link *link)
{
    return evbuffer_get_length(link->owed) == 0;
}

static void set_timer(struct link *link)
{
    struct owed first;
    if (evbuffer_copyout(link->owed, &first, sizeof first) > 0) {
        struct timeval patience =
            clock_timeval(link->access->settings->timeout_ms + first.blocks_ms);
        event_add(link->timer, &patience);
    } else if (link->retiring) {
        event_add(link->timer, &(struct timeval){});
    } else {
        event_del(link->timer);
    }
}

static void destroy(struct link *link, const struct error *error)
{
    link->retiring = true;
    for (struct owed owed; evbuffer_remove(link->owed, &owed, sizeof owed) > 0;) {
        if (owed.done) {
            owed.done(nullptr, error, owed.context);
        }
    }
    dial_cancel(link->dial);
    lookup_cancel(link->lookup);
    if (link->stream) {
        bufferevent_free(link->stream);
    }
    redisReaderFree(link->reader);
    evbuffer_free(link->early);
    evbuffer_free(link->owed);
    event_free(link->timer);
    event_free(link->watch);
    free(link);
}

static void end(struct link *link, struct error error)
{
    struct link_owner owner = link->owner;
    error_wrap(&error, "%s at %s", link->peer == PEER_SENTINEL ? "Sentinel" : "Redis",
               redis_endpoint_name(&link->endpoint).text);
    destroy(link, &error);
    owner.ended(&error, owner.context);
}

static void on_timer(evutil_socket_t, short, void *context)
{
    struct link *link = context;
    if (!is_idle(link)) {
        error_set(&link->reason, STATUS_DEADLINE_EXCEEDED, "no answer within %" PRId64 " ms",
                  link->access->settings->timeout_ms);
    }
    end(link, link->reason);
}

static bool deliver(struct link *link, redisReply *reply, struct error *error)
{
    struct owed owed;
    bool expected = evbuffer_remove(link->owed, &owed, sizeof owed) > 0;
    link->keep_reply = false;
    if (expected && owed.done) {
        owed.done(reply, nullptr, owed.context);
    }
    if (!link->keep_reply) {
        freeReplyObject(reply);
    }
    return expected || error_set(error, STATUS_UNAVAILABLE, "it answered a command never sent");
}

static void on_read(struct bufferevent *stream, void *context)
{
    struct link *link = context;
    resp_feed(link->reader, stream);
    redisReply *reply;
    struct error error;
    do {
        if (!resp_read(link->reader, &reply, &error) || (reply && !deliver(link, reply, &error))) {
            end(link, error);
            return;
        }
    } while (reply);
    set_timer(link);
}

static void on_event(struct bufferevent *stream, short events, void *context)
{
    struct error error;
    dial_explain(stream, events, &error);
    end(context, error);
}

static void on_addresses(const struct addresses *addresses, void *context)
{
    struct link *link = context;
    link->lookup = nullptr;
    bool moved = addresses->count > 0; /* a name server's outage is no reason to hang up */
    for (size_t i = 0; i < addresses->count; i++) {
        moved = moved && !address_equal(&addresses->items[i], &link->address);
    }
    if (moved) {
        link_retire(link, "its name now leads to another address");
    }
}

static void on_hello(redisReply *reply, const struct error *error, void *context)
{
    struct link *link = context;
    struct error misfit;
    if (!error && !greeting_fits(reply, link->peer, &misfit)) {
        link_retire(link, misfit.message);
    }
}

void link_check_role(struct link *link)
{
    link_send(link, RESP_WORDS("HELLO", "2"), on_hello, link);
}

static void on_watch(evutil_socket_t, short, void *context)
{
    struct link *link = context;
    if (link->retiring) {
        return;
    }
    link_check_role(link);
    if (!link->lookup && lookup_is_needed(&link->endpoint)) {
        link->lookup = lookup_start(link->access->base, &link->endpoint, on_addresses, link);
    }
}

static void on_dialled(struct bufferevent *stream, const struct address *address,
                       const struct error *error, void *context)
{
    struct link *link = context;
    link->dial = nullptr;
    if (!stream) {
        end(link, *error);
        return;
    }
    link->stream = stream;
    link->address = *address;
    bufferevent_setcb(stream, on_read, nullptr, on_event, link);
    bufferevent_set_max_single_write(stream, WRITE_BYTES);
    bufferevent_write_buffer(stream, link->early);
    set_timer(link);
    struct timeval interval = clock_timeval(WATCH_INTERVAL_MS);
    event_add(link->watch, &interval);
    if (link->owner.ready && !link->retiring) {
        link->owner.ready(link->owner.context);
    }
}

struct link *link_open(const struct access *access, const struct redis_endpoint *endpoint,
                       enum peer peer, struct link_owner owner)
{
    static atomic_uint_fast64_t last_id;
    struct link *link = memory_zeroed(sizeof *link);
    link->access = access;
    link->endpoint = *endpoint;
    link->peer = peer;
    link->owner = owner;
    link->id = ++last_id;
    link->early = memory_required(evbuffer_new());
    link->owed = memory_required(evbuffer_new());
    link->reader = memory_required(redisReaderCreate());
    link->timer = memory_required(evtimer_new(access->base, on_timer, link));
    link->watch = memory_required(event_new(access->base, -1, EV_PERSIST, on_watch, link));
    link->dial = dial_start(access, &link->endpoint, peer, on_dialled, link);
    return link;
}

void link_close(struct link *link)
{
    if (link) {
        destroy(link, &(struct error){STATUS_UNAVAILABLE, "the connection to Redis was closed"});
    }
}

void link_retire(struct link *link, const char *reason)
{
    if (link->retiring) {
        return;
    }
    link->retiring = true;
    error_set(&link->reason, STATUS_UNAVAILABLE, "%s", reason);
    if (is_idle(link)) {
        set_timer(link);
    }
}

bool link_is_usable(const struct link *link)
{
    return link && link->stream && !link->retiring;
}

uint64_t link_id(const struct link *link)
{
    return link->id;
}

const struct address *link_address(const struct link *link)
{
    return &link->address;
}

/* Returns the buffer that the command goes into. */
static struct evbuffer *expect(struct link *link, struct owed owed)
{
    bool was_idle = is_idle(link);
    evbuffer_add(link->owed, &owed, sizeof owed);
    if (!link->stream) {
        return link->early;
    }
    if (was_idle) {
        set_timer(link);
    }
    return bufferevent_get_output(link->stream);
}

void link_send(struct link *link, const char **words, link_reply *done, void *context)
{
    resp_write(expect(link, (struct owed){done, context, 0}), words);
}

void link_send_formatted(struct link *link, struct text command, link_reply *done, void *context)
{
    evbuffer_add(expect(link, (struct owed){done, context, 0}), command.data, command.size);
}

void link_send_wait(struct link *link, int replicas, int64_t timeout_ms, link_reply *done,
                    void *context)
{
    char count[16], timeout[24];
    snprintf(count, sizeof count, "%d", replicas);
    /* To Redis, 0 means forever. */
    snprintf(timeout, sizeof timeout, "%" PRId64, timeout_ms > 0 ? timeout_ms : 1);
    resp_write(expect(link, (struct owed){done, context, timeout_ms}),
               RESP_WORDS("WAIT", count, timeout));
}

void link_keep_reply(struct link *link)
{
    link->keep_reply = true;
}
