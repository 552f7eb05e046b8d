/* The envelope that carries a call over nng (firn/v1/envelope.proto). No sockets; any thread. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "api/call.h"
#include "wire/text.h"

/* Admits the call that `bytes` asks for and gives it its request, ready for dispatch. It keeps
 * nothing of `bytes`. On failure the call has ended. */
bool envelope_read(struct call *call, struct text bytes);

/* The Reply for a call that has ended. `out` has room for envelope_size bytes. */
size_t envelope_size(const struct call *call);
void envelope_write(const struct call *call, uint8_t *out);
