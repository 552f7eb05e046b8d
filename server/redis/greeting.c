#include "redis/greeting.h"

#include <stdio.h>
#include <string.h>

#include "redis/resp.h"

bool greeting_write(struct greeting *greeting, const struct access *access, enum peer peer,
                    struct evbuffer *out, struct error *error)
{
    struct arena arena = {};
    struct login login;
    bool known = access_login(access, peer, &arena, &login, error);
    *greeting = (struct greeting){
        .auth = known && login.password,
        .select = peer == PEER_PRIMARY && access->url.database != 0,
        .hello = true,
        .peer = peer,
    };
    if (greeting->auth && login.username) {
        resp_write(out, RESP_WORDS("AUTH", login.username, login.password));
    } else if (greeting->auth) {
        resp_write(out, RESP_WORDS("AUTH", login.password));
    }
    if (greeting->select) {
        char database[16];
        snprintf(database, sizeof database, "%d", access->url.database);
        resp_write(out, RESP_WORDS("SELECT", database));
    }
    resp_write(out, RESP_WORDS("HELLO", "2"));
    arena_release(&arena);
    return known;
}

static bool says(const redisReply *hello, const char *name, const char *value)
{
    const char *found = resp_field(hello, name);
    return found && strcmp(found, value) == 0;
}

bool greeting_fits(const redisReply *hello, enum peer peer, struct error *error)
{
    const char *fault = nullptr;
    if (peer != PEER_SENTINEL && says(hello, "mode", "sentinel")) {
        fault = "it is a Sentinel; use redis-sentinel://HOST:PORT,HOST:PORT/NAME";
    } else if (peer == PEER_SENTINEL && resp_field(hello, "role")) {
        fault = "it is not a Sentinel";
    } else if (peer == PEER_CLUSTER_MEMBER && says(hello, "mode", "standalone")) {
        fault = "it is not part of a Cluster; use redis://";
    } else if (peer == PEER_PRIMARY && says(hello, "role", "replica")) {
        fault = "it is a replica, not the primary";
    }
    return !fault || error_set(error, STATUS_UNAVAILABLE, "%s", fault);
}

bool greeting_read(struct greeting *greeting, const redisReply *reply, struct error *error)
{
    bool refused = reply->type == REDIS_REPLY_ERROR;
    const char *setting =
        greeting->peer == PEER_SENTINEL ? "redis.sentinel_password" : "redis.password";
    if (resp_is_error(reply, "NOAUTH")) {
        return error_set(error, STATUS_UNAVAILABLE, "it needs a password; set %s or %s_file",
                         setting, setting);
    }
    if (greeting->auth) {
        greeting->auth = false;
        /* A server that does not know AUTH quotes its arguments back. */
        return !refused || error_set(error, STATUS_UNAVAILABLE, "it refused the login (%s): %.*s",
                                     setting, (int)strcspn(reply->str, "'`\""), reply->str);
    }
    if (greeting->select) {
        greeting->select = false;
        return !refused ||
               error_set(error, STATUS_UNAVAILABLE, "cannot select the database: %s", reply->str);
    }
    greeting->hello = false;
    if (refused && !resp_is_error(reply, "ERR unknown")) {
        return error_set(error, STATUS_UNAVAILABLE, "%s", reply->str);
    }
    return greeting_fits(reply, greeting->peer, error);
}
