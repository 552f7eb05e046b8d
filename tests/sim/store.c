#include "store.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    HORIZON_MS = LEASE_HORIZON_MS,
    MARGIN_MS = LEASE_MARGIN_MS,
};

void store_spell_id(int id, char text[LEASE_RUN_ID_BYTES])
{
    size_t size = 0;
    for (; id > 0; id /= 16) {
        text[size++] = "0123456789abcdef"[id % 16];
    }
    if (size == 0) {
        text[size++] = '-';
    }
    text[size] = '\0';
}

/* replicas.lua and prelude.lua */

/* A name is a server's number and a comma. Returns whether it is new to `names`. */
static bool add_name(char *names, char digit)
{
    if (strchr(names, digit)) {
        return false;
    }
    memcpy(names + strlen(names), (char[]){digit, ',', '\0'}, 3);
    return true;
}

static struct replica_sighting replicas_in_step(const struct script_call *call)
{
    const struct server_facts *facts = &call->facts;
    struct replica_sighting present = {.count = facts->run_id ? 0 : call->request->acknowledged,
                                       .seen_ms = facts->now_ms};
    store_spell_id(facts->run_id, present.run_id);
    for (int i = 0; i < facts->replica_count; i++) {
        if (facts->replicas[i].lag_s <= 2) {
            present.count += add_name(present.names, (char)('0' + facts->replicas[i].server));
        }
    }
    return present;
}

static bool is_successor(const struct replica_sighting *roll, const char *run_id,
                         const struct server_facts *facts)
{
    if (!facts->run_id || !roll->run_id[0] || strcmp(roll->run_id, run_id) == 0) {
        return false;
    }
    return (facts->uptime_s - 1) * 1000 > facts->now_ms - roll->seen_ms + 1000 ||
           facts->has_replicated;
}

static struct replica_sighting known_replicas(const struct store *store,
                                              const struct script_call *call)
{
    const struct lease_request *request = call->request;
    const struct replica_sighting *remembered = &request->remembered;
    struct replica_sighting present = replicas_in_step(call), all = present;
    struct replica_sighting known = store->replicas;
    bool same_primary = strcmp(remembered->run_id, present.run_id) == 0;
    bool inherited = is_successor(&known, present.run_id, &call->facts);
    if (inherited) {
        known = (struct replica_sighting){.seen_ms = known.seen_ms};
    }
    if (remembered->count >= MAX(known.count, 1) && remembered->seen_ms > known.seen_ms &&
        (!inherited || same_primary)) {
        known = *remembered;
    }
    for (const char *name = known.names; *name; name += 2) {
        all.count += add_name(all.names, *name);
    }
    all.count = MAX(all.count, known.count);
    all.seen_ms = known.seen_ms;
    bool forgiven = request->forgive && same_primary && known.seen_ms == remembered->seen_ms &&
                    present.count >= request->acknowledged;
    return all.count == present.count || forgiven ? present : all;
}

static bool is_free(const struct stored_lease *lease, int64_t now_ms)
{
    return lease->until_ms < now_ms;
}

static int count_free(const struct store *store, const struct script_call *call)
{
    int count = 0;
    for (int slot = 0; slot < call->pool_size; slot++) {
        count += is_free(&store->leases[slot], call->facts.now_ms);
    }
    return count;
}

static struct stored_lease *live_lease(struct store *store, const struct holding *holding,
                                       const struct server_facts *facts)
{
    struct stored_lease *lease = &store->leases[holding->slot];
    bool owned = lease->owner == holding->owner;
    bool same_lineage = lease->replid == facts->replid;
    bool unexpired = facts->now_ms <= lease->until_ms;
    return owned && same_lineage && unexpired ? lease : nullptr;
}

/* acquire.lua, renew.lua and block.lua */

static void acquire(struct store *store, const struct script_call *call, struct lease_reply *reply,
                    int64_t *values)
{
    const struct lease_request *request = call->request;
    int64_t now_ms = call->facts.now_ms;
    int64_t from_ms = now_ms + HORIZON_MS + MARGIN_MS;
    int taken = 0, vacant = count_free(store, call);
    store->cursor++;
    for (int probe = 0; probe < call->pool_size; probe++) {
        if (taken == request->wanted ||
            (taken >= request->needed && (vacant - 1) * 2 < call->pool_size)) {
            break;
        }
        int64_t slot = (store->cursor - 1 + probe) % call->pool_size;
        if (is_free(&store->leases[slot], now_ms)) {
            store->leases[slot] = (struct stored_lease){now_ms + HORIZON_MS, from_ms,
                                                        request->owner, call->facts.replid};
            values[++taken] = slot;
            vacant--;
        }
    }
    values[0] = from_ms;
    reply->value_count = 1 + taken;
    reply->free_slots = vacant;
}

static void renew(struct store *store, const struct script_call *call, struct lease_reply *reply,
                  int64_t *values)
{
    for (int i = 0; i < call->request->holding_count; i++) {
        struct stored_lease *lease = live_lease(store, &call->request->holdings[i], &call->facts);
        if (lease) {
            lease->until_ms = MAX(lease->until_ms, call->facts.now_ms + HORIZON_MS);
        }
        values[reply->value_count++] = lease ? lease->until_ms : 0;
    }
    if (call->request->count_free) {
        reply->free_slots = count_free(store, call);
    }
}

static int64_t grant_block(struct store *store, const struct script_call *call)
{
    const struct block_request *block = call->block;
    const struct stored_lease *lease = live_lease(store, call->request->holdings, &call->facts);
    if (!lease || call->facts.now_ms < lease->from_ms) {
        return 0;
    }
    for (int64_t date = 0; !store->days[block->date] && date < block->oldest_date; date++) {
        store->days[date] = 0;
    }
    int64_t highest = MAX(store->days[block->date], block->highest_seen);
    store->days[block->date] = highest + block->count;
    return highest + 1;
}

struct lease_reply store_run(struct store *store, const struct script_call *call, int64_t *values)
{
    static const struct error clocks_differ = {STATUS_UNAVAILABLE, "clocks differ"};
    const struct lease_request *request = call->request;
    int64_t now_ms = call->facts.now_ms;
    if (MIN(llabs(now_ms - request->estimate_ms), llabs(now_ms - request->wall_ms)) >
        LEASE_MAX_CLOCK_DIFFERENCE_MS) {
        return (struct lease_reply){.error = &clocks_differ};
    }
    struct lease_reply reply = {.now_ms = now_ms, .free_slots = -1, .values = values};
    reply.replicas = store->replicas = known_replicas(store, call);

    if (request->action == LEASE_ACQUIRE) {
        acquire(store, call, &reply, values);
    } else if (request->action == LEASE_RENEW) {
        renew(store, call, &reply, values);
    } else {
        values[reply.value_count++] = grant_block(store, call);
    }
    return reply;
}
