/* Layout settings for tests. */
#pragma once

#include "ids/layout.h"

#define TEST_NOW_MS INT64_C(1799000000000) /* in January 2027 */

static inline struct layout_settings default_layout_settings()
{
    return (struct layout_settings){
        .preset = "default",
        .epoch_ms = SETTING_UNSET,
        .time_bits = SETTING_UNSET,
        .datacenter_bits = SETTING_UNSET,
        .worker_bits = SETTING_UNSET,
        .sequence_bits = SETTING_UNSET,
        .datacenter = SETTING_UNSET,
        .slots = {SETTING_UNSET, SETTING_UNSET},
        .min_id = SETTING_UNSET,
    };
}
