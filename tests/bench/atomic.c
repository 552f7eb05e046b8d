#include "atomic.h"

#include <stdatomic.h>

int64_t atomic_next()
{
    static _Atomic int64_t counter;
    return atomic_fetch_add(&counter, 1);
}
