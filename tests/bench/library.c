/* Times libfirn, as a program that links it would call it. The FIRN_* variables name the daemon.
 *
 *     bench_library MODE OPERATION KIND USER BATCH THREADS WARM_UP_SECONDS SECONDS
 *
 * The modes: `rate` calls flat out; `paced` calls once a microsecond and times each call; `unique`
 * keeps IDs for that long, at most 8 million a thread, and fails if one repeats. */
#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "operations.h"
#include "timing.h"

enum {
    MOST_THREADS = 64,
    KEPT_IDS = 8000000,
    PACE_NS = 1000,
    CLOCK_EVERY_NS = 1000000,
};

struct worker {
    pthread_t thread;
    void (*work)(struct worker *worker, int64_t until_ns);
    const struct operation *operation;
    struct caller caller;
    int64_t warm_until_ns, duration_ns;
    uint64_t calls;
    uint64_t *ids;
    struct latencies latencies;
};

/* Calls in ever longer runs, so that reading the clock costs a fast call nothing. */
static void call_flat_out(struct worker *worker, int64_t until_ns)
{
    uint64_t run = 1;
    for (int64_t now_ns = timing_now_ns(); now_ns < until_ns;) {
        worker->operation->repeat(&worker->caller, run);
        worker->calls += run;
        int64_t before_ns = now_ns;
        now_ns = timing_now_ns();
        run = now_ns - before_ns < CLOCK_EVERY_NS ? run * 2 : run / 2 + 1;
    }
}

static void call_paced(struct worker *worker, int64_t until_ns)
{
    for (int64_t due_ns = timing_now_ns(); due_ns < until_ns; due_ns += PACE_NS) {
        int64_t start_ns;
        while ((start_ns = timing_now_ns()) < due_ns) {
        }
        worker->operation->repeat(&worker->caller, 1);
        timing_add(&worker->latencies, timing_now_ns() - start_ns);
        worker->calls++;
    }
}

static void keep_ids(struct worker *worker, int64_t until_ns)
{
    while (worker->calls < KEPT_IDS && (worker->calls % 1024 > 0 || timing_now_ns() < until_ns)) {
        worker->operation->repeat(&worker->caller, 1);
        worker->ids[worker->calls++] = worker->operation->last_id(&worker->caller);
    }
}

static void *run_worker(void *context)
{
    struct worker *worker = context;
    (worker->work == call_paced ? call_paced : call_flat_out)(worker, worker->warm_until_ns);
    worker->calls = 0;
    memset(&worker->latencies, 0, sizeof worker->latencies);
    int64_t start_ns = timing_now_ns();
    worker->work(worker, start_ns + worker->duration_ns);
    worker->duration_ns = timing_now_ns() - start_ns;
    return nullptr;
}

static int compare_ids(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void require_unique(uint64_t *ids, const struct worker *workers, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        memmove(ids + size, workers[i].ids, workers[i].calls * sizeof *ids);
        size += workers[i].calls;
    }
    qsort(ids, size, sizeof *ids, compare_ids);
    for (size_t i = 1; i < size; i++) {
        if (ids[i] == ids[i - 1]) {
            errx(1, "an ID was issued twice: %" PRIu64, ids[i]);
        }
    }
}

static struct worker read_arguments(char **argv)
{
    struct worker worker = {
        .work = strcmp(argv[1], "rate") == 0     ? call_flat_out
                : strcmp(argv[1], "paced") == 0  ? call_paced
                : strcmp(argv[1], "unique") == 0 ? keep_ids
                                                 : nullptr,
        .operation = operation_find(argv[2]),
        .caller = {.kind = argv[3], .user = argv[4], .batch = strtoul(argv[5], nullptr, 10)},
        .warm_until_ns = timing_now_ns() + (int64_t)(strtod(argv[7], nullptr) * 1e9),
        .duration_ns = (int64_t)(strtod(argv[8], nullptr) * 1e9),
    };
    if (!worker.work || !worker.operation || worker.caller.batch < 1 ||
        (worker.work == keep_ids && !worker.operation->last_id)) {
        errx(2, "no such mode, or no such operation in it");
    }
    if (firn_open(&worker.caller.client, nullptr, nullptr) != FIRN_OK) {
        errx(1, "%s", firn_last_error());
    }
    return worker;
}

int main(int argc, char **argv)
{
    size_t count = argc == 9 ? strtoul(argv[6], nullptr, 10) : 0;
    if (count < 1 || count > MOST_THREADS) {
        errx(2, "usage: see the top of library.c");
    }
    static struct worker workers[MOST_THREADS];
    struct worker model = read_arguments(argv);
    uint64_t *ids = model.work == keep_ids ? malloc(count * KEPT_IDS * sizeof *ids) : nullptr;
    for (size_t i = 0; i < count; i++) {
        struct worker *worker = &workers[i];
        *worker = model;
        worker->ids = ids ? ids + i * KEPT_IDS : nullptr;
        worker->caller.results = malloc(model.caller.batch * FIRN_TEXT_SIZE);
        if (getrandom(&worker->caller.serial, sizeof worker->caller.serial, 0) < 0 ||
            pthread_create(&worker->thread, nullptr, run_worker, worker) != 0) {
            err(1, "cannot start a thread");
        }
    }
    uint64_t calls = 0;
    int64_t duration_ns = 0;
    for (struct worker *worker = workers; worker < workers + count; worker++) {
        pthread_join(worker->thread, nullptr);
        free(worker->caller.results);
        calls += worker->calls;
        duration_ns = worker->duration_ns > duration_ns ? worker->duration_ns : duration_ns;
    }
    if (ids) {
        require_unique(ids, workers, count);
    }
    timing_report(calls, duration_ns, model.work == call_paced ? &workers[0].latencies : nullptr);
    free(ids);
    firn_close(model.caller.client);
}
