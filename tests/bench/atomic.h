/* The baseline for libfirn: one atomic add behind a call into a shared library. */
#pragma once

#include <stdint.h>

[[gnu::visibility("default")]]
int64_t atomic_next();
