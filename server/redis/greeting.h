/* The commands that open a connection: log in, choose the database, and ask the server what it is.
 *
 * HELLO is the way to ask, because no ACL can block it, unlike INFO and ROLE. */
#pragma once

#include <hiredis/hiredis.h>

#include "redis/access.h"

struct evbuffer;

/* The replies still to come, in the order of the fields. */
struct greeting {
    bool auth, select, hello;
    enum peer peer;
};

bool greeting_write(struct greeting *greeting, const struct access *access, enum peer peer,
                    struct evbuffer *out, struct error *error);

/* Takes in the next reply. The greeting is over once `hello` is false. */
bool greeting_read(struct greeting *greeting, const redisReply *reply, struct error *error);

/* Whether a reply to HELLO comes from that kind of server, as far as can be told. */
bool greeting_fits(const redisReply *hello, enum peer peer, struct error *error);
