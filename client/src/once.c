/* firn_once: the guard's steps around a caller's function, with a thread that extends the claim. */
#include <sys/param.h>

#include "exchange.h"
#include "failure.h"
#include "firn.h"
#include "thread.h"

enum {
    STORE_PAUSE_MS = 50
};

struct keeper {
    firn_client *client;
    const firn_request *request;
    firn_claim claim; /* a copy, since the work writes to its own */
    int64_t held_until_ms;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t finishing;
    bool finished;
};

/* A third of the way through the claim, so that one failed try does not lose it. */
static void *keep_claim(void *argument)
{
    struct keeper *keeper = argument;
    int64_t interval_ms = MAX(keeper->claim.claim_ms / 3, 1);
    int64_t next_ms = thread_now_ms() + interval_ms;
    firn_status status = FIRN_OK;
    pthread_mutex_lock(&keeper->mutex);
    while (!keeper->finished && status != FIRN_ABORTED && status != FIRN_NOT_FOUND) {
        if (!thread_wait_until(&keeper->finishing, &keeper->mutex, next_ms) && !keeper->finished) {
            next_ms = thread_now_ms() + interval_ms;
            pthread_mutex_unlock(&keeper->mutex);
            status = firn_extend(keeper->client, keeper->request, &keeper->claim);
            if (!status) {
                keeper->held_until_ms = thread_now_ms() + keeper->claim.claim_ms;
            }
            pthread_mutex_lock(&keeper->mutex);
        }
    }
    pthread_mutex_unlock(&keeper->mutex);
    return nullptr;
}

/* False, and the work has not run, if there is no thread to be had. */
static bool run_while_keeping(struct keeper *keeper, firn_work *work, void *context,
                              firn_claim *claim, firn_work_result *result)
{
    pthread_mutex_init(&keeper->mutex, nullptr);
    thread_cond_init(&keeper->finishing);
    bool started = thread_start(&keeper->thread, keep_claim, keeper);
    if (started) {
        *result = work(context, claim);
        pthread_mutex_lock(&keeper->mutex);
        keeper->finished = true;
        pthread_cond_signal(&keeper->finishing);
        pthread_mutex_unlock(&keeper->mutex);
        pthread_join(keeper->thread, nullptr);
    }
    pthread_cond_destroy(&keeper->finishing);
    pthread_mutex_destroy(&keeper->mutex);
    return started;
}

/* Giving up would leave finished work abandoned, so this outlasts the timeout of one call. */
static firn_status store(const struct keeper *keeper, const firn_claim *claim)
{
    for (;;) {
        firn_status status = firn_complete(keeper->client, keeper->request, claim, claim->response,
                                           claim->response_size);
        if (!exchange_may_pass(status) || thread_now_ms() >= keeper->held_until_ms) {
            return status;
        }
        thread_sleep_until(thread_now_ms() + STORE_PAUSE_MS);
    }
}

firn_status firn_once(firn_client *client, const firn_request *request, firn_work *work,
                      void *context, firn_claim *claim)
{
    firn_status status = firn_begin(client, request, claim);
    if (status || claim->outcome != FIRN_ACQUIRED) {
        return status;
    }
    struct keeper keeper = {.client = client,
                            .request = request,
                            .claim = *claim,
                            .held_until_ms = thread_now_ms() + claim->claim_ms};
    firn_work_result result;
    if (!run_while_keeping(&keeper, work, context, claim, &result)) {
        firn_abort(client, request, claim);
        claim->outcome = FIRN_NO_OUTCOME;
        return FAIL(FIRN_RESOURCE_EXHAUSTED, "cannot start a thread to extend the claim");
    }
    if (result == FIRN_WORK_NOT_DONE) {
        status = firn_abort(client, request, claim);
        return status ? FAIL(status, "the work was not done, but its claim may remain: %s",
                             firn_last_error())
                      : FAIL(FIRN_CANCELLED, "the work was not done, and a retry may run it");
    }
    if (result != FIRN_WORK_DONE) {
        return FAIL(FIRN_UNKNOWN, "the work may have happened, so its claim is left to run out");
    }
    status = store(&keeper, claim);
    return status ? FAIL(status, "the work is done, but storing its response failed: %s",
                         firn_last_error())
                  : FIRN_OK;
}
