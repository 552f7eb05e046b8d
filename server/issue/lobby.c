#include "issue/lobby.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <event2/event.h>

#include "base/memory.h"

enum {
    SMALL_DRAW = 4096,
    TICK_NS = 1000000,
};

STAILQ_HEAD(queue, draw);

struct lobby {
    struct loop *loop;
    bool (*attempt)(struct draw *draw);
    struct queue small, large;
    int count;
    struct event *tick; /* on a timerfd, as libevent's own timers are several times coarser */
};

static void set_ticking(struct lobby *lobby, bool ticking)
{
    struct timespec interval = {.tv_nsec = ticking ? TICK_NS : 0};
    timerfd_settime(event_get_fd(lobby->tick), 0, &(struct itimerspec){interval, interval},
                    nullptr);
}

static void serve_queue(struct lobby *lobby, struct queue *queue)
{
    struct queue waiting = STAILQ_HEAD_INITIALIZER(waiting);
    STAILQ_CONCAT(&waiting, queue);
    while (!STAILQ_EMPTY(&waiting)) {
        struct draw *draw = STAILQ_FIRST(&waiting);
        STAILQ_REMOVE_HEAD(&waiting, link);
        if (lobby->attempt(draw)) {
            lobby->count--;
        } else {
            STAILQ_INSERT_TAIL(queue, draw, link);
        }
    }
}

static void on_tick(evutil_socket_t fd, short, void *context)
{
    struct lobby *lobby = context;
    uint64_t ticks;
    if (read(fd, &ticks, sizeof ticks) < 0) {
        return;
    }
    serve_queue(lobby, &lobby->small);
    serve_queue(lobby, &lobby->large);
    if (lobby->count == 0) {
        set_ticking(lobby, false);
    }
}

static void on_enter(void *context)
{
    struct draw *draw = context;
    struct lobby *lobby = draw->lobby;
    if (lobby->count >= LOBBY_CAPACITY) {
        struct error error;
        error_set(&error, STATUS_RESOURCE_EXHAUSTED, "%d calls are already waiting for IDs",
                  LOBBY_CAPACITY);
        draw->done(draw, &error);
        return;
    }
    STAILQ_INSERT_TAIL(draw->count <= SMALL_DRAW ? &lobby->small : &lobby->large, draw, link);
    if (lobby->count++ == 0) {
        set_ticking(lobby, true);
    }
}

void lobby_enter(struct lobby *lobby, struct draw *draw)
{
    draw->lobby = lobby;
    draw->task = (struct loop_task){.run = on_enter, .context = draw};
    loop_call(lobby->loop, &draw->task);
}

struct lobby *lobby_create(struct loop *loop, bool (*attempt)(struct draw *draw))
{
    int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    assert(fd >= 0);
    struct lobby *lobby = memory_zeroed(sizeof *lobby);
    *lobby = (struct lobby){
        .loop = loop,
        .attempt = attempt,
        .small = STAILQ_HEAD_INITIALIZER(lobby->small),
        .large = STAILQ_HEAD_INITIALIZER(lobby->large),
        .tick =
            memory_required(event_new(loop_base(loop), fd, EV_READ | EV_PERSIST, on_tick, lobby)),
    };
    event_add(lobby->tick, nullptr);
    return lobby;
}

void lobby_destroy(struct lobby *lobby)
{
    assert(lobby->count == 0);
    int fd = event_get_fd(lobby->tick);
    event_free(lobby->tick);
    close(fd);
    free(lobby);
}
