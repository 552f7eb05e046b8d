/* State machines: entities in a durable Redis that move only along declared transitions.
 * proto/firn/v1/retries.proto describes each action. */
#pragma once

#include <stdint.h>

#include "config/settings.h"
#include "retries/field.h"
#include "retries/tool.h"

enum state_action {
    STATE_CREATE,
    STATE_GET,
    STATE_TRANSITION,
};

struct state_answer {
    const char *outcome; /* static; not for a get */
    const char *state;
    int64_t version;
    int64_t expires_in_ms; /* for a get */
    bool replayed;
};

/* Each action reads only the fields that it needs, and checks them. */
struct state_operation {
    struct job job;
    enum state_action action;
    struct text machine, id, request_id;
    struct text from, to;
    struct optional version;

    struct state_answer answer;

    const struct machine *found; /* the module's own */
};

struct states;

struct states *states_create(const struct settings *settings, struct redis *durable);
void states_destroy(struct states *states);

void states_run(struct states *states, struct state_operation *operation);
