/* Redis's wire format: hiredis's formatter and reader, on libevent's buffers. */
#pragma once

#include <stdint.h>

#include <hiredis/hiredis.h>

#include "base/error.h"

struct bufferevent;
struct evbuffer;

/* A command's words: resp_write(out, RESP_WORDS("SELECT", "2")). */
#define RESP_WORDS(...) ((const char *[]){__VA_ARGS__, nullptr})
void resp_write(struct evbuffer *out, const char **words);

/* Hands the reader all that has arrived. */
void resp_feed(redisReader *reader, struct bufferevent *stream);

/* Sets `*reply`, which the caller frees, or nullptr while it is incomplete. */
bool resp_read(redisReader *reader, redisReply **reply, struct error *error);

/* Whether `reply` is an error with this code. Servers word the rest of an error differently. */
bool resp_is_error(const redisReply *reply, const char *code);

/* The string for `name` in an array of names and values, or nullptr. */
const char *resp_field(const redisReply *reply, const char *name);

/* What follows "name:" in the text of INFO, to the end of that text; "" if it is not there. */
const char *resp_info(const char *info, const char *name);
