/* The Buckets service. Each handler runs on the I/O loop. */
#pragma once

#include "api/call.h"

void handle_buckets_take(struct call *call);
void handle_buckets_get(struct call *call);
void handle_buckets_adjust(struct call *call);
void handle_buckets_restore(struct call *call);
