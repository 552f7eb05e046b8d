/* Reads base64 as tools write it: either alphabet, padded or not, on one line or several. */
#pragma once

#include "base/arena.h"
#include "wire/text.h"

/* `bytes` is in `arena`. False if `text` is not base64. */
bool base64_read(struct text text, struct arena *arena, struct text *bytes);
