/* Reads an array that Redis returns. An element that is missing, or of another type, reads as
 * empty or 0, so a surprising reply cannot crash the daemon. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <hiredis/hiredis.h>

#include "wire/text.h"

size_t reply_size(const redisReply *array);

/* nullptr if there is none, which the other functions take as an empty array. */
const redisReply *reply_element(const redisReply *array, size_t index);

/* The text belongs to the reply. */
const char *reply_string(const redisReply *array, size_t index);
struct text reply_text(const redisReply *array, size_t index);
int64_t reply_integer(const redisReply *array, size_t index);
