/* Which of a Cluster's slots a key lives in. Pure. */
#pragma once

#include <stdint.h>

#include "wire/text.h"

enum {
    KEYSLOT_COUNT = 16384
};

uint16_t keyslot_of(struct text key);
