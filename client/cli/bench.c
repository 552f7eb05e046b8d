/* firn bench: threads draw IDs one call at a time, as a program would. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "failure.h"
#include "print.h"
#include "progress.h"
#include "reports.pb-c.h"
#include "thread.h"
#include "values.h"

enum {
    TICK_MS = 50,
    LONGEST_STINT = 1 << 16
};

struct bench {
    firn_client *client;
    const char *kind; /* nullptr for Snowflake IDs as numbers */
    const char *user;
    _Atomic uint64_t ids;
    atomic_bool stopping;
    firn_status status; /* and the message, from the thread that stopped it */
    char message[FAILURE_BYTES];
};

static firn_status draw(const struct bench *bench, uint64_t count)
{
    firn_client *client = bench->client;
    firn_status status = FIRN_OK;
    int64_t id;
    char text[FIRN_TEXT_SIZE];
    if (bench->kind) {
        for (; count > 0 && !status; count--) {
            status = firn_next_text(client, bench->kind, bench->user, text, sizeof text);
        }
    } else {
        for (; count > 0 && !status; count--) {
            status = firn_next(client, &id);
        }
    }
    return status;
}

/* It reports about once a millisecond, however fast the kind is. */
static void *keep_drawing(void *argument)
{
    struct bench *bench = argument;
    for (uint64_t stint = 1; !bench->stopping;) {
        int64_t started_ms = thread_now_ms();
        firn_status status = draw(bench, stint);
        if (!status) {
            bench->ids += stint;
        } else if (!atomic_exchange(&bench->stopping, true)) {
            bench->status = status;
            snprintf(bench->message, sizeof bench->message, "%s", firn_last_error());
        }
        stint = thread_now_ms() == started_ms ? MIN(stint * 2, LONGEST_STINT) : stint / 2 + 1;
    }
    return nullptr;
}

static void watch(struct bench *bench, const char *doing, int64_t duration_ms,
                  Report__Bench *report)
{
    struct progress progress = progress_start(true);
    uint64_t before = bench->ids;
    int64_t started_ms = thread_now_ms(), elapsed_ms = 0;
    while (elapsed_ms < duration_ms && !bench->stopping) {
        thread_sleep_until(started_ms + MIN(elapsed_ms + TICK_MS, duration_ms));
        elapsed_ms = thread_now_ms() - started_ms;
        report->ids = bench->ids - before;
        progress_show(&progress, doing, MIN((double)elapsed_ms / (double)duration_ms, 1),
                      report->ids);
    }
    progress_end(&progress);
    report->seconds = (double)elapsed_ms / 1000;
}

static firn_status measure(struct bench *bench, const struct arguments *arguments,
                           Report__Bench *report)
{
    pthread_t *threads = calloc(report->threads, sizeof *threads);
    uint32_t started = 0;
    while (threads && started < report->threads &&
           thread_start(&threads[started], keep_drawing, bench)) {
        started++;
    }
    if (started == report->threads) {
        watch(bench, "warming up", arguments_number_or(arguments, OPTION_WARM_UP, 5000), report);
        watch(bench, "measuring", arguments_number_or(arguments, OPTION_DURATION, 3000), report);
    }
    bench->stopping = true;
    for (uint32_t i = 0; i < started; i++) {
        pthread_join(threads[i], nullptr);
    }
    free(threads);
    if (started < report->threads) {
        return FAIL(FIRN_RESOURCE_EXHAUSTED, "cannot start %u threads", report->threads);
    }
    return bench->status ? FAIL(bench->status, "%s", bench->message) : FIRN_OK;
}

int bench_run(const struct invocation *invocation)
{
    const struct arguments *arguments = invocation->arguments;
    Report__Bench report = REPORT__BENCH__INIT;
    report.kind = invocation->operand_count > 0 ? invocation->operands[0] : "snowflake";
    report.threads = (uint32_t)arguments_number_or(arguments, OPTION_THREADS, 1);
    const char *user = arguments->texts[OPTION_USER];
    struct bench bench = {.client = invocation->client, .user = user ? user : "USER123"};

    firn_status status = values_read_kind(report.kind, &bench.kind);
    /* The clock starts once a daemon is serving. */
    status = status ? status : draw(&bench, 1);
    status = status ? status : measure(&bench, arguments, &report);
    if (status) {
        return print_failure(invocation, status);
    }
    report.ids_per_second = (double)report.ids / report.seconds;
    print_message(invocation, &report.base);
    return 0;
}
