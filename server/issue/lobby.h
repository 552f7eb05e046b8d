/* Where draws wait for the clock or for a block. Each is tried again every millisecond, on the I/O
 * loop. Small ones go first, so a bulk caller cannot hold up the others. */
#pragma once

#include "base/loop.h"
#include "issue/draw.h"

enum {
    LOBBY_CAPACITY = 10000
};

struct lobby;

/* `attempt` returns true if it has ended the draw. */
struct lobby *lobby_create(struct loop *loop, bool (*attempt)(struct draw *draw));

/* It must be empty. */
void lobby_destroy(struct lobby *lobby);

/* Any thread. If the lobby is full, the draw ends with an error. */
void lobby_enter(struct lobby *lobby, struct draw *draw);
