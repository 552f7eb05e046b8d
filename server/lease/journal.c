#include "lease/journal.h"

#include <stdio.h>

#include "ids/calendar.h"
#include "observe/log.h"
#include "observe/metrics.h"

enum {
    REMINDER_INTERVAL_MS = 10000
};

/* One line for each run of neighbouring slots. */
static void log_leases(const struct holding *holdings, int count)
{
    char from[CALENDAR_TEXT_BYTES];
    calendar_format(holdings[0].from_ms, from);
    for (int first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && holdings[last + 1].slot == holdings[last].slot + 1) {
            last++;
        }
        char slots[32];
        snprintf(slots, sizeof slots, first == last ? "%d" : "%d-%d", holdings[first].slot,
                 holdings[last].slot);
        log_info("lease acquired", LOG_TEXT("slots", slots), LOG_TEXT("from", from));
    }
}

/* Holdings are in order of age, and those of one acquire share their owner and start. */
static void note_holdings(struct journal *journal, const struct keeper *keeper)
{
    const struct holding *holdings = keeper->holdings;
    int count = keeper->holding_count;
    int64_t lost = keeper->lost_count - journal->lost_count;
    if (lost > 0) {
        log_warning("lease lost", LOG_NUMBER("count", lost));
    }
    series_add(metrics_series(METRIC_LEASES_LOST), lost);

    int kept = journal->holding_count - (int)lost;
    if (count > kept) {
        log_leases(holdings + kept, count - kept);
    } else if (count < kept) {
        log_info("extra slots given up", LOG_NUMBER("count", kept - count));
    }
    journal->lost_count = keeper->lost_count;
    journal->holding_count = count;
}

static void note_trouble(struct journal *journal, const struct error *problem, int64_t boot_ms)
{
    bool in_trouble = problem->status != STATUS_OK;
    if (in_trouble && (!journal->in_trouble || boot_ms >= journal->remind_boot_ms)) {
        log_warning("cannot lease", LOG_TEXT("cause", problem->message));
        journal->remind_boot_ms = boot_ms + REMINDER_INTERVAL_MS;
    } else if (!in_trouble && journal->in_trouble) {
        log_info("leasing again");
    }
    journal->in_trouble = in_trouble;
}

void journal_keeper(struct journal *journal, const struct keeper *keeper, int64_t boot_ms)
{
    note_trouble(journal, &keeper->problem, boot_ms);
    note_holdings(journal, keeper);
    if (!journal->was_ready && keeper->holding_count > 0 &&
        keeper->holdings[0].usable_until_ms > 0) {
        journal->was_ready = true;
        log_info("ready");
    }
}

void journal_block(const struct block_request *request, int64_t first)
{
    log_info("block granted", LOG_TEXT("template", request->template),
             LOG_NUMBER("date", request->date), LOG_NUMBER("first", first),
             LOG_NUMBER("last", first + request->count - 1));
}
