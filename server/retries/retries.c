#include "retries/retries.h"

#include <stdlib.h>

#include "base/memory.h"
#include "retries/buckets.h"
#include "retries/guard.h"
#include "retries/signer.h"
#include "retries/states.h"

struct retries *retries_open(const struct settings *settings, struct redis *plain,
                             struct redis *durable, struct error *error)
{
    struct signer *signer = signer_open(settings, error);
    if (!signer) {
        return nullptr;
    }
    struct buckets *buckets = buckets_open(settings, plain, error);
    if (!buckets) {
        signer_close(signer);
        return nullptr;
    }
    struct retries *retries = memory_zeroed(sizeof *retries);
    *retries = (struct retries){
        .signer = signer,
        .guard = guard_create(settings, durable, signer),
        .buckets = buckets,
        .states = states_create(settings, durable),
    };
    return retries;
}

bool retries_reload(struct retries *retries, struct error *error)
{
    return signer_reload(retries->signer, error);
}

void retries_close(struct retries *retries)
{
    if (!retries) {
        return;
    }
    states_destroy(retries->states);
    buckets_close(retries->buckets);
    guard_destroy(retries->guard);
    signer_close(retries->signer);
    free(retries);
}
