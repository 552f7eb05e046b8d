#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "config/help.h"
#include "config/settings.h"
#include "ids/calendar.h"
#include "ids/layout.h"
#include "issue/kinds.h"
#include "observe/log.h"
#include "program/check.h"
#include "program/daemon.h"
#include "redis/private_server.h"

static void prepare_process()
{
    signal(SIGPIPE, SIG_IGN);
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors.rlim_cur = descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptors);

    /* Left to itself, malloc maps every large reply afresh, and page faults take most of the call's
     * time. The daemon trims the heap now and then instead. */
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
    mallopt(M_ARENA_MAX, 1);
}

static bool serve(struct settings *settings, const struct kinds *kinds, struct error *error)
{
    if (!settings->dev) {
        return daemon_serve(settings, kinds, nullptr, error);
    }
    struct private_redis *redis = private_redis_start(settings->data_dir, error);
    if (!redis) {
        return false;
    }
    settings->redis.url = private_redis_url(redis);
    bool served = daemon_serve(settings, kinds, redis, error);
    private_redis_stop(redis);
    return served;
}

static bool run(enum command command, struct settings *settings, struct error *error)
{
    if (command == COMMAND_HELP) {
        help_print();
        return true;
    }
    if (command == COMMAND_VERSION) {
        puts("firnd " FIRN_VERSION);
        return true;
    }
    prepare_process();
    log_configure(settings->log_level, settings->log_format, settings->instance);
    struct layout layout;
    struct kinds kinds = {};
    bool ok = calendar_set_zone(settings->timezone, error) &&
              layout_init(&layout, &settings->layout, clock_wall_ms(), error) &&
              kinds_load(&kinds, settings, &layout, error) &&
              (command == COMMAND_CHECK ? check_settings(settings, &kinds, error)
                                        : serve(settings, &kinds, error));
    kinds_release(&kinds);
    return ok;
}

int main(int argc, char **argv)
{
    struct settings settings;
    enum command command = COMMAND_SERVE;
    struct error error;
    bool loaded = settings_load(&settings, &command, argc, argv, environ, &error);
    bool ok = loaded && run(command, &settings, &error);
    if (!ok && loaded && command == COMMAND_SERVE) {
        log_error("cannot serve", LOG_TEXT("cause", error.message));
    } else if (!ok) {
        fflush(stdout);
        fprintf(stderr, "firnd: %s\n", error.message);
    }
    settings_release(&settings);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
