#include "transport/http/pump.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>

#include "base/memory.h"

enum {
    READ_BYTES = 16 << 10,
    SMALL_WRITE_BYTES = 1 << 10,
    TURN_BYTES = 512 << 10, /* written at a time, so that a huge answer lets others by */
};

struct pump {
    struct bufferevent *stream;
    int fd;
    struct event *readable, *writable;
    bool paused;
    bool has_backlog; /* the input may hold whole requests that evhttp has not looked at */
};

static void on_readable(evutil_socket_t fd, short, void *context)
{
    struct pump *pump = context;
    if (!(bufferevent_get_enabled(pump->stream) & EV_READ)) {
        event_del(pump->readable);
        pump->paused = true;
        return;
    }
    if (!pump->has_backlog) {
        char bytes[READ_BYTES];
        ssize_t size = recv(fd, bytes, sizeof bytes, 0);
        if (size <= 0) {
            if (size == 0 || errno != EAGAIN) {
                bufferevent_trigger_event(pump->stream, BEV_EVENT_READING | BEV_EVENT_EOF, 0);
            }
            return;
        }
        struct evbuffer *input = bufferevent_get_input(pump->stream);
        evbuffer_unfreeze(input, 0);
        evbuffer_add(input, bytes, (size_t)size);
    }
    pump->has_backlog = false;
    bufferevent_trigger(pump->stream, EV_READ, 0);
}

static bool write_some(const struct pump *pump, struct evbuffer *output)
{
    size_t size = evbuffer_get_length(output);
    evbuffer_unfreeze(output, 1);
    if (size > SMALL_WRITE_BYTES) {
        return evbuffer_write_atmost(output, pump->fd, TURN_BYTES) >= 0;
    }
    ssize_t sent = send(pump->fd, evbuffer_pullup(output, -1), size, MSG_NOSIGNAL);
    return sent >= 0 && evbuffer_drain(output, (size_t)sent) == 0;
}

void pump_flush(struct pump *pump)
{
    struct evbuffer *output = bufferevent_get_output(pump->stream);
    if (!write_some(pump, output) && errno != EAGAIN) {
        bufferevent_trigger_event(pump->stream, BEV_EVENT_WRITING | BEV_EVENT_ERROR, 0);
        return;
    }
    if (evbuffer_get_length(output) > 0) {
        event_add(pump->writable, nullptr);
        return;
    }
    event_del(pump->writable);
    if (pump->paused) {
        event_add(pump->readable, nullptr);
        pump->paused = false;
    }
    pump->has_backlog = evbuffer_get_length(bufferevent_get_input(pump->stream)) > 0;
    bufferevent_trigger(pump->stream, EV_WRITE, 0);
}

static void on_writable(evutil_socket_t, short, void *pump)
{
    pump_flush(pump);
}

/* evhttp also writes of its own accord: its refusals, and "100 Continue". */
static void on_output(struct evbuffer *, const struct evbuffer_cb_info *change, void *context)
{
    const struct pump *pump = context;
    if (change->orig_size == 0 && change->n_added > 0) {
        event_active(pump->writable, EV_WRITE, 0);
    }
}

struct pump *pump_start(struct bufferevent *stream)
{
    struct event_base *base = bufferevent_get_base(stream);
    int fd = bufferevent_getfd(stream);
    struct pump *pump = memory_zeroed(sizeof *pump);
    *pump = (struct pump){
        .stream = stream,
        .fd = fd,
        .readable = memory_required(event_new(base, fd, EV_READ | EV_PERSIST, on_readable, pump)),
        .writable = memory_required(event_new(base, fd, EV_WRITE | EV_PERSIST, on_writable, pump)),
    };
    event_add(pump->readable, nullptr);
    bufferevent_setfd(stream, -1);
    evbuffer_add_cb(bufferevent_get_output(stream), on_output, pump);
    return pump;
}

void pump_stop(struct pump *pump)
{
    evbuffer_remove_cb(bufferevent_get_output(pump->stream), on_output, pump);
    event_free(pump->readable);
    event_free(pump->writable);
    bufferevent_disable(pump->stream, EV_READ | EV_WRITE);
    bufferevent_setfd(pump->stream, pump->fd);
    free(pump);
}
