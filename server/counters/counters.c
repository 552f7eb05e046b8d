#include "counters/counters.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "counters/period.h"
#include "observe/log.h"
#include "wire/limits.h"

struct known {
    struct counter counter;
    struct counters *counters;
    struct arena arena;
    int64_t read_boot_ms; /* when the last answered read was sent, or an unanswered one ended */
    bool refreshing;
    struct known *next;
};

struct counters {
    struct counters_options options;
    void *by_name;         /* a tsearch tree of the entries in force */
    struct known *entries; /* all there ever were, since a call may still point to an old one */
};

/* A query that no caller waits for. */
struct errand {
    struct counter_query query;
    struct arena arena;
    struct known *entry;
    struct sequence_order *order;
};

static int compare_names(const void *a, const void *b)
{
    const struct known *left = a;
    const struct known *right = b;
    return strcmp(left->counter.record.name, right->counter.record.name);
}

static struct known *find_entry(struct counters *counters, const char *name)
{
    struct known key = {.counter.record.name = name};
    struct known **found = tfind(&key, &counters->by_name, compare_names);
    return found ? *found : nullptr;
}

static void forget(struct counters *counters, const char *name)
{
    struct known key = {.counter.record.name = name};
    tdelete(&key, &counters->by_name, compare_names);
}

static struct template *compile(const struct counters *counters,
                                const struct counter_record *record, struct error *error)
{
    struct template_rules rules = counters->options.rules;
    rules.named_counter = true;
    rules.restart = record->restart;
    struct template *template = template_compile(record->pattern, &rules, error);
    if (!template) {
        error_wrap(error, "counter \"%s\"", record->name);
    }
    return template;
}

static void fetch_block(struct sequence_order *order);

static struct known *add_entry(struct counters *counters, const struct counter_record *record,
                               struct error *error)
{
    struct template *template = compile(counters, record, error);
    if (!template) {
        error->status = STATUS_FAILED_PRECONDITION;
        return nullptr;
    }
    struct known *entry = memory_zeroed(sizeof *entry);
    *entry = (struct known){.counter = {.record = *record, .template = template},
                            .counters = counters,
                            .next = counters->entries};
    counters->entries = entry;
    entry->counter.record.name = arena_string(&entry->arena, text_of(record->name));
    entry->counter.record.pattern = template_pattern(template);
    if (!record->uncached) {
        entry->counter.sequence = sequence_create(&(struct sequence_options){
            .restart = record->restart,
            .step = record->step,
            .min_block = counters->options.min_block,
            .fetch = fetch_block,
            .context = entry,
        });
    }
    memory_required(tsearch(entry, &counters->by_name, compare_names));
    return entry;
}

static struct known *learn(struct counters *counters, const struct counter_query *query,
                           struct error *error)
{
    const struct counter_record *record = query->inner.records;
    struct known *entry = find_entry(counters, record->name);
    if (!entry || entry->counter.record.created_us != record->created_us) {
        forget(counters, record->name);
        entry = add_entry(counters, record, error);
    }
    if (entry) {
        entry->read_boot_ms = query->sent_boot_ms;
    }
    if (entry && entry->counter.sequence) {
        sequence_raise(entry->counter.sequence, query->inner.day, record->floor);
    }
    return entry;
}

/* Every answer about a counter, whatever was asked, brings this daemon up to date. */
static void on_answer(struct store_query *inner, const struct error *error)
{
    struct counter_query *query = inner->context;
    struct error fault;
    if (!error) {
        struct known *entry = learn(query->counters, query, &fault);
        query->found = entry ? &entry->counter : nullptr;
        error = entry ? nullptr : &fault;
    } else if (error->status == STATUS_NOT_FOUND || error->status == STATUS_ABORTED) {
        forget(query->counters, inner->name);
    }
    query->query.records = inner->records;
    query->query.record_count = inner->record_count;
    query->query.done(&query->query, error);
}

static void on_read(struct store_query *inner, const struct error *error)
{
    struct counter_query *query = inner->context;
    struct known *entry = find_entry(query->counters, inner->name);
    bool unanswered =
        error && (error->status == STATUS_UNAVAILABLE || error->status == STATUS_UNKNOWN);
    /* A caller's short deadline says nothing about Redis. */
    if (entry && unanswered && clock_boot_ms() < inner->deadline_ms) {
        entry->read_boot_ms = clock_boot_ms();
        query->found = &entry->counter;
        query->query.done(&query->query, nullptr);
    } else {
        on_answer(inner, error);
    }
}

static struct store_query *prepare(struct counters *counters, struct counter_query *query)
{
    query->counters = counters;
    query->sent_boot_ms = clock_boot_ms();
    query->inner = query->query;
    query->inner.done = on_answer;
    query->inner.context = query;
    return &query->inner;
}

static void read_counter(struct counters *counters, struct counter_query *query)
{
    prepare(counters, query)->done = on_read;
    store_get(&counters->options.store, &query->inner);
}

/* After a restore, this is how an operator learns what the counter must be raised above. */
static void log_block(const struct counter_record *record)
{
    struct block block = record->taken;
    log_info("block granted", LOG_TEXT("counter", record->name), LOG_NUMBER("first", block.first),
             LOG_NUMBER("last", block.first + (block.count - 1) * record->step));
}

static void on_errand(struct store_query *query, const struct error *error)
{
    struct errand *errand = query->context;
    if (!errand->order) {
        errand->entry->refreshing = false;
    } else if (error) {
        sequence_fail(errand->order, clock_boot_ms(), error);
    } else {
        log_block(query->records);
        sequence_deliver(errand->order, query->records->taken);
    }
    arena_release(&errand->arena);
    free(errand);
}

static struct counter_query *start_errand(struct known *entry, struct day day,
                                          struct sequence_order *order)
{
    struct errand *errand = memory_zeroed(sizeof *errand);
    errand->entry = entry;
    errand->order = order;
    errand->query.query = (struct store_query){
        .name = entry->counter.record.name,
        .day = day,
        .arena = &errand->arena,
        .deadline_ms = clock_boot_ms() + LIMIT_TIMEOUT_MS,
        .done = on_errand,
        .context = errand,
    };
    return &errand->query;
}

static void fetch_block(struct sequence_order *order)
{
    struct known *entry = order->context;
    struct counters *counters = entry->counters;
    store_take(&counters->options.store, entry->counter.record.created_us, 1, order->count,
               order->highest_seen, prepare(counters, start_errand(entry, order->day, order)));
}

struct counter_query *counters_new_query(struct store_query model, struct supply *supply,
                                         struct error *error)
{
    int64_t now_ms;
    if (!supply_time(supply, &now_ms, error)) {
        return nullptr;
    }
    struct counter_query *query = arena_alloc(model.arena, sizeof *query);
    query->query = model;
    query->query.day = calendar_day(now_ms);
    return query;
}

void counters_find(struct counters *counters, struct counter_query *query)
{
    struct known *entry = find_entry(counters, query->query.name);
    /* An uncached counter is checked by every take. */
    int64_t age_ms = entry && entry->counter.sequence ? clock_boot_ms() - entry->read_boot_ms : 0;
    if (!entry || age_ms > COUNTER_FRESH_MS) {
        read_counter(counters, query);
        return;
    }
    if (age_ms > COUNTER_FRESH_MS / 2 && !entry->refreshing) {
        entry->refreshing = true;
        read_counter(counters, start_errand(entry, query->query.day, nullptr));
    }
    query->found = &entry->counter;
    query->query.done(&query->query, nullptr);
}

void counters_take(struct counters *counters, int64_t count, struct counter_query *query)
{
    store_take(&counters->options.store, query->found->record.created_us, count, count, -1,
               prepare(counters, query));
}

static bool check_number(const char *name, int64_t number, struct error *error)
{
    return (number >= 0 && number <= COUNTER_MAX_NUMBER) ||
           error_set(error, STATUS_INVALID_ARGUMENT, "%s must be from 0 to %" PRId64, name,
                     COUNTER_MAX_NUMBER);
}

void counters_create(struct counters *counters, struct counter_record wanted,
                     struct counter_query *query)
{
    if (*wanted.pattern == '\0') {
        bool pinned = counters->options.rules.layout->datacenter != SETTING_UNSET;
        wanted.pattern = period_default_pattern(wanted.restart, pinned);
    }
    struct error error;
    struct template *template =
        check_number("start", wanted.start, &error) ? compile(counters, &wanted, &error) : nullptr;
    if (!template) {
        query->query.done(&query->query, &error);
        return;
    }
    wanted.pattern = template_pattern(template);
    store_create(&counters->options.store, &wanted, prepare(counters, query));
    template_free(template);
}

void counters_raise(struct counters *counters, int64_t floor, struct counter_query *query)
{
    struct error error;
    if (check_number("floor", floor, &error)) {
        store_raise(&counters->options.store, floor, prepare(counters, query));
    } else {
        query->query.done(&query->query, &error);
    }
}

const struct counter_store *counters_store(const struct counters *counters)
{
    return &counters->options.store;
}

struct counters *counters_open(const struct counters_options *options)
{
    struct counters *counters = memory_zeroed(sizeof *counters);
    counters->options = *options;
    return counters;
}

void counters_close(struct counters *counters)
{
    while (counters->entries) {
        struct known *entry = counters->entries;
        counters->entries = entry->next;
        forget(counters, entry->counter.record.name);
        if (entry->counter.sequence) {
            sequence_destroy(entry->counter.sequence);
        }
        template_free(entry->counter.template);
        arena_release(&entry->arena);
        free(entry);
    }
    free(counters);
}
