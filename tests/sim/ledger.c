#include "ledger.h"

#include <assert.h>
#include <inttypes.h>
#include <sys/param.h>

#include "ids/code.h"

void ledger_clear(struct ledger *ledger)
{
    for (size_t i = 0; i < STORE_MAX_SLOTS; i++) {
        ledger->slots[i].count = 0;
    }
    for (size_t i = 0; i < STORE_DATES; i++) {
        ledger->dates[i].count = 0;
        ledger->dates[i].highest = 0;
    }
}

void ledger_add_range(struct ledger *ledger, struct run *run, int process, struct slot_range range)
{
    struct slot_page *page = &ledger->slots[range.slot];
    struct held_range *own = nullptr;
    for (struct held_range *held = page->ranges; held < page->ranges + page->count; held++) {
        int64_t shared_ms = MAX(held->from_ms, range.from_ms) + 1;
        if (held->process == process) {
            own = held->from_ms == range.from_ms ? held : own;
        } else if (shared_ms <= MIN(held->until_ms, range.until_ms)) {
            run_fail(run, "duplicate: processes %d and %d may both stamp %" PRId64 " on slot %d",
                     held->process, process, shared_ms - RUN_START_MS, range.slot);
        }
    }
    if (!own) {
        assert(page->count < LEDGER_MAX_RANGES);
        own = &page->ranges[page->count++];
        *own = (struct held_range){process, range.from_ms, range.until_ms};
    }
    own->until_ms = MAX(own->until_ms, range.until_ms);
}

void ledger_add_block(struct ledger *ledger, struct run *run, struct block block)
{
    struct date_page *page = &ledger->dates[block.date];
    bool regranted = false;
    for (size_t i = 0; block.first <= page->highest && i < page->count; i++) {
        const struct block *older = &page->blocks[i];
        int64_t end = MIN(older->first + older->count, block.first + block.count);
        for (int64_t number = MAX(older->first, block.first); number < end; number++) {
            regranted = true;
            if (code_of(number, older->granted_ms) == code_of(number, block.granted_ms)) {
                run_fail(run,
                         "duplicate: number %" PRId64 " of day %" PRId64
                         " has one {code} from grants at %" PRId64 " and %" PRId64,
                         number, block.date, older->granted_ms - RUN_START_MS,
                         block.granted_ms - RUN_START_MS);
            }
        }
    }
    assert(page->count < LEDGER_MAX_BLOCKS);
    page->blocks[page->count++] = block;
    page->highest = MAX(page->highest, block.first + block.count - 1);
    run->tally->blocks++;
    run->tally->regranted_blocks += regranted;
}

void ledger_check_id(const struct ledger *ledger, struct run *run, int process, int64_t id)
{
    struct snowflake parts = layout_unpack(&run->layout, id);
    const struct slot_page *page = &ledger->slots[parts.slot];
    for (size_t i = page->count; i-- > 0;) {
        const struct held_range *held = &page->ranges[i];
        if (held->process == process && held->from_ms < parts.unix_ms &&
            parts.unix_ms <= held->until_ms) {
            return;
        }
    }
    run_fail(run, "duplicate: process %d stamped %" PRId64 " on slot %d, outside its ranges",
             process, parts.unix_ms - RUN_START_MS, parts.slot);
}
