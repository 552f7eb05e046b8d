#include "retries/states.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "observe/metrics.h"
#include "redis/reply.h"
#include "wire/limits.h"
#include "wire/retry_limits.h"

#define MAX_VERSION (INT64_C(1) << 53)

enum verdict {
    CHANGED,
    REPLAYED,
    UNCHANGED,
    MISSING,
    VERDICT_COUNT
};

static const char *const verdicts[VERDICT_COUNT] = {
    [CHANGED] = "changed",
    [REPLAYED] = "replayed",
    [UNCHANGED] = "unchanged",
    [MISSING] = "missing",
};

static const struct {
    const char *name, *if_changed, *if_unchanged;
} actions[] = {
    [STATE_CREATE] = {"create", "created", "exists"},
    [STATE_GET] = {"get", nullptr, nullptr},
    [STATE_TRANSITION] = {"transition", "applied", "conflict"},
};

enum reply_index {
    AT_STATE = 1,
    AT_VERSION,
    AT_TIME_TO_LIVE
};

struct machine {
    const char *name;
    const struct machine_settings *settings;
    struct series *transitions[UNCHANGED + 1];
};

struct states {
    struct tool tool;
    size_t machine_count;
    struct machine machines[];
};

static bool read_reply(struct job *job, const redisReply *reply, struct error *error)
{
    struct state_operation *operation = (struct state_operation *)job;
    enum verdict verdict = (enum verdict)tool_verdict(reply, verdicts, VERDICT_COUNT);
    if (verdict == VERDICT_COUNT) {
        return tool_surprised(reply, error);
    }
    if (verdict == MISSING) {
        return error_set(error, STATUS_NOT_FOUND, "%s \"%.*s\" was not created, or has expired",
                         operation->found->name, (int)operation->id.size, operation->id.data);
    }
    if (operation->action == STATE_TRANSITION) {
        series_add(operation->found->transitions[verdict], 1);
    }
    operation->answer = (struct state_answer){
        .outcome = verdict == UNCHANGED ? actions[operation->action].if_unchanged
                                        : actions[operation->action].if_changed,
        .state = arena_string(job->arena, reply_text(reply, AT_STATE)),
        .version = reply_integer(reply, AT_VERSION),
        .expires_in_ms = reply_integer(reply, AT_TIME_TO_LIVE),
        .replayed = verdict == REPLAYED,
    };
    return true;
}

static bool check_state(const struct machine *machine, struct text *state, const char *field,
                        struct error *error)
{
    if (!field_require(state, field, LIMIT_NAME_BYTES, error)) {
        return false;
    }
    for (size_t i = 0; i < machine->settings->transition_count; i++) {
        const struct transition_settings *transition = &machine->settings->transitions[i];
        if (field_spells(*state, transition->from) || field_spells(*state, transition->to)) {
            return true;
        }
    }
    return error_set(error, STATUS_INVALID_ARGUMENT, "machine \"%s\" has no state \"%.*s\"",
                     machine->name, (int)state->size, state->data);
}

/* Also gives both states the spelling of the settings. */
static bool check_transition(struct state_operation *operation, struct error *error)
{
    const struct machine *machine = operation->found;
    for (size_t i = 0; i < machine->settings->transition_count; i++) {
        const struct transition_settings *transition = &machine->settings->transitions[i];
        if (field_spells(operation->from, transition->from) &&
            field_spells(operation->to, transition->to)) {
            operation->from = text_of(transition->from);
            operation->to = text_of(transition->to);
            return field_default(&operation->version, "version", 0, MAX_VERSION, error);
        }
    }
    return check_state(machine, &operation->from, "from", error) &&
           check_state(machine, &operation->to, "to", error) &&
           error_set(error, STATUS_INVALID_ARGUMENT,
                     "machine \"%s\" has no transition from \"%.*s\" to \"%.*s\"", machine->name,
                     (int)operation->from.size, operation->from.data, (int)operation->to.size,
                     operation->to.data);
}

static bool check(const struct states *states, struct state_operation *operation,
                  struct error *error)
{
    for (size_t i = 0; i < states->machine_count && !operation->found; i++) {
        if (field_spells(operation->machine, states->machines[i].name)) {
            operation->found = &states->machines[i];
        }
    }
    if (!operation->found) {
        field_undeclared(operation->machine, "machine", "machines", error);
        return false;
    }
    return field_require(&operation->id, "id", LIMIT_KEY_BYTES, error) &&
           field_accept(&operation->request_id, "request_id", LIMIT_KEY_BYTES, error) &&
           (operation->action != STATE_TRANSITION || check_transition(operation, error));
}

/* One request may make several changes, so its ID alone does not identify a change. */
static const char *cause_of(const struct state_operation *operation)
{
    struct text id = operation->request_id;
    if (id.size == 0) {
        return "";
    }
    if (operation->action == STATE_CREATE) {
        return arena_string(operation->job.arena, id);
    }
    return arena_format(operation->job.arena, "%.*s\t%s\t%s\t%" PRId64, (int)id.size, id.data,
                        operation->from.data, operation->to.data, operation->version.value);
}

void states_run(struct states *states, struct state_operation *operation)
{
    struct job *job = &operation->job;
    struct error error;
    job->tool = &states->tool;
    if (!check(states, operation, &error)) {
        tool_fail(job, &error);
        return;
    }
    const struct machine *machine = operation->found;
    struct words words = words_in(job->arena, 7);
    words_add_text(&words, tool_key(job, text_of(machine->name), operation->id, false));
    words_add(&words, actions[operation->action].name);
    words_add_number(&words, machine->settings->retention_ms);
    words_add(&words, cause_of(operation));
    if (operation->action == STATE_TRANSITION) {
        words_add_text(&words, operation->to);
        words_add_text(&words, operation->from);
        words_add_number(&words, operation->version.value);
    } else {
        words_add(&words, machine->settings->initial);
    }
    tool_run(job, &words, 1);
}

struct states *states_create(const struct settings *settings, struct redis *durable)
{
    static const char script[] = {
#embed "state.lua" suffix(, 0)
    };
    static const char *const outcomes[] = {
        [CHANGED] = "applied", [REPLAYED] = "replayed", [UNCHANGED] = "conflict"};
    struct states *states =
        memory_zeroed(sizeof *states + settings->machine_count * sizeof(struct machine));
    states->tool =
        (struct tool){"state", settings->namespace, durable, script, .read_reply = read_reply};
    tool_start(&states->tool);
    states->machine_count = settings->machine_count;
    for (size_t i = 0; i < states->machine_count; i++) {
        struct machine *machine = &states->machines[i];
        machine->settings = &settings->machines[i];
        machine->name = machine->settings->name;
        for (size_t j = 0; j < COUNT_OF(outcomes); j++) {
            machine->transitions[j] =
                metrics_series(METRIC_STATE_TRANSITIONS, machine->name, outcomes[j]);
        }
    }
    return states;
}

void states_destroy(struct states *states)
{
    free(states);
}
