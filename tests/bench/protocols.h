/* As much of each protocol as the load generator needs: where a reply ends, and if it is a success.
 * The requests come ready-made from wire.py. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    PROTOCOL_HEAD_BYTES = 1024, /* no protocol needs more of a piece to tell its size */
    PROTOCOL_EXTRA_BYTES = 16,  /* the most that `adapt` adds to a request */
};

/* One connection's. It starts zeroed. */
struct protocol_state {
    bool greeted;
    uint32_t streams, answering; /* HTTP/2: opened so far, and those whose response has begun */
    uint32_t window_used;
};

/* A run of bytes from the server. */
struct piece {
    size_t size; /* 0 until enough has arrived to tell */
    bool ends_reply, failed;
};

struct protocol {
    const char *name;
    struct piece (*read)(struct protocol_state *state, const uint8_t *bytes, size_t size);
    /* Optional: makes a copy of the request fit to be the connection's next. Returns its size. */
    size_t (*adapt)(struct protocol_state *state, uint8_t *request, size_t size);
};

/* nullptr if there is none of that name. */
const struct protocol *protocol_find(const char *name);
