/* One pipelined connection, from its dial to its end.
 *
 * It ends when it breaks, or when the server owes a reply and is silent for redis.timeout. It also
 * watches for the server to change its role and for the host's name to lead elsewhere, and then
 * retires. No callback is made from inside a function here, except link_close. */
#pragma once

#include <stdint.h>

#include "redis/access.h"
#include "redis/lookup.h"
#include "redis/resp.h"

struct link;

struct link_owner {
    void (*ready)(void *context); /* may be nullptr */
    /* The last callback, after every command's. The link is gone. The status of `error` is
     * DEADLINE_EXCEEDED if the server fell silent, and its message names the server. */
    void (*ended)(const struct error *error, void *context);
    void *context;
};

/* Called once for each command, in order. Either `reply`, which may be one of Redis's errors, or
 * `error` is set: then the command may have run. The link frees the reply unless told to keep it.
 */
typedef void link_reply(redisReply *reply, const struct error *error, void *context);

struct link *link_open(const struct access *access, const struct redis_endpoint *endpoint,
                       enum peer peer, struct link_owner owner);

/* Fails every command at once, and does not call `ended`. Takes nullptr. Not from its own
 * callbacks.
 */
void link_close(struct link *link);

/* Ends the link as soon as no reply is owed. */
void link_retire(struct link *link, const char *reason);

/* Asks the server what it is, sooner than the link would by itself. */
void link_check_role(struct link *link);

/* Whether it is connected and neither retiring nor ending. Takes nullptr. */
bool link_is_usable(const struct link *link);

/* Unique in the process, and never 0. */
uint64_t link_id(const struct link *link);
const struct address *link_address(const struct link *link);

/* Commands sent during the dial wait for it. `done` may be nullptr. */
void link_send(struct link *link, const char **words, link_reply *done, void *context);
void link_send_formatted(struct link *link, struct text command, link_reply *done, void *context);
void link_send_wait(struct link *link, int replicas, int64_t timeout_ms, link_reply *done,
                    void *context);

/* From inside a link_reply: the callee will free this reply. */
void link_keep_reply(struct link *link);
