/* A durable redis-server of the daemon's own, for --dev.
 *
 * It listens only on a Unix socket in the data directory, which is created if missing and locked
 * against a second daemon. It is outside the terminal's process group, so that it outlives Ctrl-C
 * until the daemon has drained, and the kernel kills it if the daemon dies. */
#pragma once

#include "base/error.h"

struct private_redis;

/* Call on the main thread, before any other starts. Returns once the server answers.
 * `data_dir` must outlive the result. */
struct private_redis *private_redis_start(const char *data_dir, struct error *error);

/* On the main thread. If the server has ended, starts it again and waits until it answers. */
bool private_redis_revive(struct private_redis *server, struct error *error);

/* Valid until the server is stopped. */
const char *private_redis_url(const struct private_redis *server);

/* Waits for the server to end, and frees it. Takes nullptr. */
void private_redis_stop(struct private_redis *server);
