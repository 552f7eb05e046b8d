#include "lease/keeper.h"

#include <assert.h>
#include <math.h>
#include <sys/param.h>

static constexpr double RESERVE_SECONDS = 600;

enum {
    GROW_INTERVAL_MS = 500,
    SHRINK_INTERVAL_MS = 15000,
    /* Counting free slots reads the whole pool. It is urgent only while we hold extra ones. */
    BUSY_COUNT_INTERVAL_MS = 1000,
    IDLE_COUNT_INTERVAL_MS = 10000,
};

void keeper_init(struct keeper *keeper, const struct keeper_options *options,
                 struct holding *holdings)
{
    assert(options->min_slots >= 1 && options->min_slots <= options->max_slots);
    *keeper = (struct keeper){
        .holdings = holdings,
        .free_slots = -1,
        .options = *options,
        .fence = {.has_sentinels = options->has_sentinels},
    };
}

/* Deciding. */

static int slots_for_demand(const struct keeper *keeper, double ids_per_second)
{
    double per_slot = (double)ALLOCATOR_RESERVE_MS * layout_sequences(keeper->options.layout);
    double slots = ceil(ids_per_second * RESERVE_SECONDS / per_slot);
    return (int)MAX(MIN(slots, keeper->options.max_slots), keeper->options.min_slots);
}

static void shrink_with_demand(struct keeper *keeper, int64_t boot_ms, int wanted)
{
    keeper->peak_wanted = MAX(keeper->peak_wanted, wanted);
    if (boot_ms >= keeper->shrink_boot_ms) {
        keeper->holding_count = MIN(keeper->holding_count, keeper->peak_wanted);
        keeper->peak_wanted = wanted;
        keeper->shrink_boot_ms = boot_ms + SHRINK_INTERVAL_MS;
    }
}

static void plan_renewal(struct keeper *keeper, int64_t boot_ms, struct lease_request *request)
{
    bool has_extra = keeper->holding_count > keeper->options.min_slots;
    int64_t interval_ms = has_extra ? BUSY_COUNT_INTERVAL_MS : IDLE_COUNT_INTERVAL_MS;
    request->holdings = keeper->holdings;
    request->holding_count = keeper->holding_count;
    request->count_free = boot_ms - keeper->count_boot_ms >= interval_ms;
    keeper->renew_boot_ms = boot_ms + KEEPER_RENEWAL_MS;
}

static void plan_acquire(struct keeper *keeper, const struct keeper_input *input, int wanted,
                         struct lease_request *request)
{
    request->owner = input->random;
    request->needed = MAX(keeper->options.min_slots - keeper->holding_count, 0);
    request->wanted = wanted - keeper->holding_count;
    keeper->acquire_boot_ms =
        input->boot_ms + (request->needed ? KEEPER_RENEWAL_MS : GROW_INTERVAL_MS);
}

/* Renewals come first, but each is followed by the other work, however long it took. */
static enum lease_action choose(const struct keeper *keeper, const struct keeper_input *input,
                                int wanted, int64_t *wake_boot_ms)
{
    int64_t renew_ms = keeper->holding_count > 0 ? keeper->renew_boot_ms : INT64_MAX;
    int64_t acquire_ms = keeper->holding_count < wanted ? keeper->acquire_boot_ms : INT64_MAX;
    bool block = input->block_wanted && keeper->blocks_allowed;
    bool others_due =
        block || (acquire_ms <= input->boot_ms && keeper->problem.status == STATUS_OK);
    *wake_boot_ms = MIN(renew_ms, acquire_ms);
    if (renew_ms <= input->boot_ms && !(keeper->just_renewed && others_due)) {
        return LEASE_RENEW;
    }
    if (acquire_ms <= input->boot_ms) {
        return LEASE_ACQUIRE;
    }
    return block ? LEASE_BLOCK : LEASE_SLEEP;
}

const struct lease_request *keeper_next(struct keeper *keeper, const struct keeper_input *input)
{
    struct lease_request *request = &keeper->asked;
    keeper->sent_boot_ms = input->boot_ms;
    if (keeper->unchecked != LEASE_SLEEP) {
        return request; /* the fence's, put there by keeper_reply */
    }
    int wanted = slots_for_demand(keeper, input->ids_per_second);
    shrink_with_demand(keeper, input->boot_ms, wanted);

    *request = (struct lease_request){};
    enum lease_action action = choose(keeper, input, wanted, &request->wake_boot_ms);
    if (action == LEASE_SLEEP) {
        keeper->fence.just_confirmed = false;
        return request;
    }
    if (fence_prepare(&keeper->fence, input->boot_ms, action == LEASE_ACQUIRE, request)) {
        return request;
    }
    request->action = action;
    request->wall_ms = input->wall_ms;
    request->estimate_ms =
        keeper->time.known ? cluster_time_now(&keeper->time, input->boot_ms) : input->wall_ms;
    fence_annotate(&keeper->fence, request);
    keeper->just_renewed = action == LEASE_RENEW;
    if (action == LEASE_RENEW) {
        plan_renewal(keeper, input->boot_ms, request);
    } else if (action == LEASE_ACQUIRE) {
        plan_acquire(keeper, input, wanted, request);
    } else {
        request->holdings = keeper->holdings;
        request->holding_count = 1;
    }
    return request;
}

/* Taking in replies. */

/* False if the fence has seen the primary change since the leases were acquired. */
static bool keep_generation(struct keeper *keeper)
{
    if (keeper->generation == keeper->fence.generation) {
        return true;
    }
    keeper->generation = keeper->fence.generation;
    keeper->lost_count += keeper->holding_count;
    keeper->holding_count = 0;
    keeper->blocks_allowed = false;
    return false;
}

static void note_free_slots(struct keeper *keeper, int64_t boot_ms, int free_slots)
{
    if (free_slots < 0) {
        return;
    }
    keeper->free_slots = free_slots;
    keeper->count_boot_ms = boot_ms;
    int extra = keeper->holding_count - keeper->options.min_slots;
    if (extra > 0 && free_slots * 4 < layout_pool_size(keeper->options.layout)) {
        keeper->holding_count -= (extra + 1) / 2;
    }
}

static void add_holdings(struct keeper *keeper, const struct lease_reply *reply)
{
    const struct layout *layout = keeper->options.layout;
    if (keeper->holding_count == 0) {
        keeper->renew_boot_ms = keeper->sent_boot_ms + KEEPER_RENEWAL_MS;
        keeper->problem.status = STATUS_OK;
    }
    for (int i = 1; i < reply->value_count; i++) {
        assert(keeper->holding_count < keeper->options.max_slots);
        keeper->holdings[keeper->holding_count++] = (struct holding){
            .slot = (int)reply->values[i],
            .owner = keeper->asked.owner,
            .from_ms = reply->values[0],
        };
    }
    if (keeper->holding_count == 0) {
        error_set(&keeper->problem, STATUS_UNAVAILABLE,
                  "no slot is free: all of %d-%d are leased; waiting for one", layout->first_slot,
                  layout->last_slot);
    }
}

static void note_renewals(struct keeper *keeper, const struct lease_reply *reply)
{
    assert(reply->value_count == keeper->holding_count);
    int kept = 0;
    for (int i = 0; i < keeper->holding_count; i++) {
        struct holding holding = keeper->holdings[i];
        if (holding.starts_over) {
            holding.starts_over = false;
            holding.from_ms =
                MAX(holding.from_ms, reply->now_ms + LEASE_HORIZON_MS + LEASE_MARGIN_MS);
        }
        if (reply->values[i] != 0) {
            holding.renewed_until_ms = reply->now_ms >= holding.from_ms ? reply->values[i] : 0;
            keeper->holdings[kept++] = holding;
        }
    }
    keeper->lost_count += keeper->holding_count - kept;
    keeper->holding_count = kept;
}

/* While no grant passed the fence, a replica may have been a primary and given our slots to others.
 * So after a gap each lease starts over, as if the next renewal had acquired it. */
static bool follows_gap(struct keeper *keeper, int64_t boot_ms)
{
    bool gap = keeper->fence.has_had_replicas && boot_ms >= keeper->gap_boot_ms;
    keeper->gap_boot_ms = keeper->script_boot_ms + LEASE_HORIZON_MS;
    for (int i = 0; gap && i < keeper->holding_count; i++) {
        struct holding *holding = &keeper->holdings[i];
        holding->starts_over = true;
        holding->usable_until_ms = holding->renewed_until_ms = 0;
        keeper->renew_boot_ms = boot_ms;
    }
    return gap;
}

/* The script's grant has passed the fence. Returns whether it is a block that may be used. */
static bool use_grant(struct keeper *keeper, int64_t boot_ms, enum lease_action script)
{
    keeper->problem.status = STATUS_OK;
    if (follows_gap(keeper, boot_ms)) {
        return false;
    }
    if (script == LEASE_RENEW) {
        for (int i = 0; i < keeper->holding_count; i++) {
            struct holding *holding = &keeper->holdings[i];
            holding->usable_until_ms = MAX(holding->usable_until_ms, holding->renewed_until_ms);
        }
    }
    keeper->blocks_allowed = keeper->holding_count > 0 && keeper->holdings[0].renewed_until_ms > 0;
    return script == LEASE_BLOCK;
}

static bool take_script_reply(struct keeper *keeper, int64_t boot_ms, enum lease_action script,
                              const struct lease_reply *reply)
{
    cluster_time_observe(&keeper->time, reply->now_ms, keeper->sent_boot_ms, boot_ms);
    keeper->script_boot_ms = keeper->sent_boot_ms;
    bool vouched = fence_observe(&keeper->fence, reply);
    bool same_generation = keep_generation(keeper);
    if (script == LEASE_ACQUIRE) {
        if (vouched) {
            add_holdings(keeper, reply);
        }
        note_free_slots(keeper, boot_ms, reply->free_slots);
        return false;
    }
    keeper->blocks_allowed = false;
    if (!same_generation || (script == LEASE_BLOCK && reply->values[0] == 0)) {
        return false;
    }
    if (script == LEASE_RENEW) {
        note_renewals(keeper, reply);
        note_free_slots(keeper, boot_ms, reply->free_slots);
    }
    if (fence_check(&keeper->fence, boot_ms, &keeper->asked)) {
        keeper->unchecked = script;
        return false;
    }
    return use_grant(keeper, boot_ms, script);
}

bool keeper_reply(struct keeper *keeper, int64_t boot_ms, const struct lease_reply *reply)
{
    enum lease_action action = keeper->asked.action;
    enum lease_action unchecked = keeper->unchecked;
    keeper->unchecked = LEASE_SLEEP;
    keeper->refused_difference_ms =
        reply->error && reply->now_ms ? reply->now_ms - keeper->asked.wall_ms : 0;
    if (reply->error) {
        keeper->problem = *reply->error;
        keeper->blocks_allowed = false;
        keeper->acquire_boot_ms = MAX(keeper->acquire_boot_ms, boot_ms + KEEPER_RENEWAL_MS);
        return false;
    }
    if (action != LEASE_ASK_SENTINELS && action != LEASE_WAIT) {
        return take_script_reply(keeper, boot_ms, action, reply);
    }
    bool passed = fence_settle(&keeper->fence, boot_ms, reply, &keeper->problem);
    bool same_generation = keep_generation(keeper);
    return passed && same_generation && unchecked != LEASE_SLEEP &&
           use_grant(keeper, boot_ms, unchecked);
}

void keeper_supply(const struct keeper *keeper, struct allocator *allocator)
{
    for (int i = 0; i < keeper->holding_count; i++) {
        const struct holding *holding = &keeper->holdings[i];
        if (holding->usable_until_ms > holding->from_ms) {
            allocator_grant(allocator, (struct slot_range){holding->slot, holding->from_ms,
                                                           holding->usable_until_ms});
        }
    }
}
