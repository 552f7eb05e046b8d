/* Tells a forked child from its ancestors.
 *
 * Whatever holds IDs, locks or connections records the epoch that it was made in, and is ignored in
 * any other. So nothing is locked for a fork. The one exception is the forking thread's range of
 * Snowflake IDs, which firn_next must read without looking at the epoch: that is dropped. */
#pragma once

#include <stdint.h>

/* Zero in the process that loaded the library. It changes only in a new child, while that has one
 * thread, and by so much that the sum of an epoch and a serial identifies both. */
[[gnu::visibility("hidden")]]
extern uint64_t fork_epoch;

/* A number that this process and its ancestors have not had before. Never zero. */
uint64_t fork_next_serial();

/* False if the handler could not be installed, and a child would repeat its parent's IDs. */
bool fork_is_watched();
