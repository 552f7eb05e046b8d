/* What the process uses, under the names that Prometheus's own client libraries give it. */
#pragma once

struct evbuffer;

/* A figure that cannot be read, as when no descriptor is left to read it with, is left out. */
void process_write_metrics(struct evbuffer *out);
