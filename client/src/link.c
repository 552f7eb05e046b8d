#include "link.h"

#include "failure.h"
#include "fork.h"
#include "thread.h"

/* nng aborts in the child of a process that has used it, and the program may have done so itself.
 * So a child avoids it, except for TLS, which nothing else here can speak. So does a process in
 * which nng is stuck. */
static const struct link_type *choose_type(enum scheme scheme)
{
    static _Atomic uint64_t nng_epoch = UINT64_MAX;
    if ((fork_epoch != 0 || link_nng_is_stuck()) && scheme != SCHEME_TLS) {
        return &link_plain;
    }
    uint64_t first_use = UINT64_MAX;
    bool first = atomic_compare_exchange_strong(&nng_epoch, &first_use, fork_epoch);
    return first || first_use == fork_epoch ? &link_nng : nullptr;
}

firn_status link_open(struct link **link, const struct address *address,
                      const struct settings *settings)
{
    const struct link_type *type = choose_type(address->server->scheme);
    if (!type) {
        return FAIL(FIRN_FAILED_PRECONDITION,
                    "TLS cannot work in a forked child once its parent has called a daemon: "
                    "fork before the first call");
    }
    firn_status status = type->open(link, address, settings);
    if (!status) {
        (*link)->type = type;
        (*link)->holders = 1;
        (*link)->opened_ms = thread_now_ms();
    }
    return status;
}

void link_release(struct link *link, int64_t patience_ms)
{
    if (link && atomic_fetch_sub(&link->holders, 1) == 1) {
        link->type->close(link, patience_ms);
    }
}

firn_status link_take_reply(struct trip *trip, const void *bytes, size_t size)
{
    trip->answered = true;
    return envelope_read(bytes, size, trip->response_type, &trip->response);
}
