#include "config/settings.h"

#include <limits.h>
#include <strings.h>
#include <unistd.h>

#include "config/environment.h"
#include "config/file.h"
#include "config/flags.h"
#include "config/store.h"

/* Fills in the defaults that depend on something else. */
static void derive(struct settings *settings)
{
    if (!settings->instance) {
        char host[HOST_NAME_MAX + 1] = "";
        gethostname(host, sizeof host - 1);
        settings->instance = arena_format(&settings->arena, "%.56s-%d", host, getpid());
    }
    const struct guard_settings *guard = &settings->guard;
    for (size_t i = 0; i < guard->scope_count; i++) {
        struct scope_settings *scope = (struct scope_settings *)&guard->scopes[i];
        if (scope->claim_ms == SETTING_UNSET) {
            scope->claim_ms = guard->claim_ms;
        }
        if (scope->retention_ms == SETTING_UNSET) {
            scope->retention_ms = guard->retention_ms;
        }
    }
}

static bool check_machine(const struct machine_settings *machine, struct error *error)
{
    for (size_t i = 0; machine->initial && i < machine->transition_count; i++) {
        if (strcasecmp(machine->transitions[i].from, machine->initial) == 0) {
            return true;
        }
    }
    return error_set(error, STATUS_INVALID_ARGUMENT,
                     "machines.%s needs an initial state, and a transition that leaves it",
                     machine->name);
}

static bool check_together(const struct settings *settings, enum command command,
                           struct error *error)
{
    for (size_t i = 0; i < settings->machine_count; i++) {
        if (!check_machine(&settings->machines[i], error)) {
            return false;
        }
    }
    const char *fault = nullptr;
    if (settings->dev && settings->redis.url) {
        fault = "--dev starts its own Redis, but redis.url is set too; leave one of them out";
    } else if (command == COMMAND_SERVE && !settings->dev && !settings->redis.url) {
        fault = "no Redis is set; give --redis redis://HOST:PORT, or --dev for a private one";
    } else if (settings->min_slots > settings->max_slots) {
        fault = "min_slots is more than max_slots";
    } else if (settings->listen.count == 0 && !settings->http && !settings->grpc) {
        fault = "listen, http and grpc are all off, so nobody could call this daemon";
    }
    return !fault || error_set(error, STATUS_INVALID_ARGUMENT, "%s", fault);
}

bool settings_load(struct settings *settings, enum command *command, int argc, char **argv,
                   char **environment, struct error *error)
{
    store_defaults(settings);
    struct flags flags;
    bool valid = flags_read(&flags, argc, argv, &settings->arena, error);
    *command = flags.command;
    if (!valid || *command == COMMAND_HELP || *command == COMMAND_VERSION) {
        return valid;
    }
    const char *path = flags.config_path ? flags.config_path : environment_config_path(environment);
    if ((path && !file_apply(settings, path, error)) ||
        !environment_apply(settings, environment, error) || !flags_apply(&flags, settings, error)) {
        return false;
    }
    derive(settings);
    return check_together(settings, *command, error);
}

void settings_release(struct settings *settings)
{
    arena_release(&settings->arena);
}
