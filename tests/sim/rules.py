"""The rules that keep IDs unique, each with the patch that switches it off.

A patch is a file, a piece of text that stands in it exactly once, and what takes its place. Rules
that live in Lua are switched off in store.c, the model that is checked against that Lua.
"""

from typing import NamedTuple, Optional

STORE = "tests/sim/store.c"
KEEPER = "server/lease/keeper.c"
FENCE = "server/lease/fence.c"
ALLOCATOR = "server/ids/allocator.c"


class Rule(NamedTuple):
    path: str
    text: str
    replacement: str
    # What the simulation must report without the rule. None if uniqueness does not rest on it.
    finding: Optional[str] = "duplicate"
    # The rules that stand in for it: the finding comes only once those are off too.
    covered_by: tuple[str, ...] = ()
    # Where to start looking for a rare failure. A change to the simulation may call for another.
    first_seed: int = 1


RULES = {
    # Acquire
    "free_slot": Rule(STORE, "if (is_free(&store->leases[slot], now_ms))", "if (true)"),
    "late_start": Rule(STORE, "now_ms + HORIZON_MS + MARGIN_MS", "now_ms + MARGIN_MS"),
    "margin": Rule(STORE, "= LEASE_MARGIN_MS", "= 900"),
    "fresh_owner": Rule(KEEPER, "= input->random;", "= 1;"),
    "cursor": Rule(STORE, "store->cursor++;", "store->cursor = 1;", None),
    # Renew
    "horizon": Rule(STORE, "call->facts.now_ms + HORIZON_MS", "call->facts.now_ms + 2100"),
    "same_owner": Rule(STORE, "return owned && ", "return "),
    "same_replid": Rule(STORE, " && same_lineage", ""),
    "unexpired": Rule(STORE, " && unexpired", "", first_seed=36783),
    "until_only_grows": Rule(STORE, "MAX(lease->until_ms, ", "MAX(0, "),
    # Use
    "range_start": Rule(ALLOCATOR, "range->from_ms < unix_ms && ", ""),
    "range_end": Rule(ALLOCATOR, " && unix_ms <= range->until_ms", "", first_seed=5684),
    "start_reached": Rule(
        KEEPER, "reply->now_ms >= holding.from_ms", "true", covered_by=("block_needs_start",)
    ),
    "no_release": Rule(
        STORE, "lease->until_ms < now_ms", "lease->until_ms < now_ms + 1800", first_seed=33681
    ),
    # Old primaries, with Sentinel
    "sentinels_before": Rule(
        FENCE,
        "acquiring && !fence->just_confirmed",
        "false",
        covered_by=("epoch_ends_lease", "same_connection"),
        first_seed=3745,
    ),
    "same_connection": Rule(
        FENCE,
        "!(fence->has_sentinels && reconnected)",
        "true",
        covered_by=("sentinels_before", "epoch_ends_lease"),
        first_seed=3745,
    ),
    "sentinels_after": Rule(
        FENCE,
        "(fence->has_sentinels) {\n        request->action = LEASE_ASK_SENTINELS;\n"
        "        return true",
        "(fence->has_sentinels) {\n        return false",
    ),
    "epoch_ends_lease": Rule(
        FENCE,
        "if (reply->values[0] != fence->epoch ||",
        "if (",
        covered_by=("sentinels_before", "same_connection"),
        first_seed=3745,
    ),
    # Old primaries, without
    "wait": Rule(FENCE, "fence->acknowledged >= fence->replicas.count", "true"),
    "patience": Rule(FENCE, "_boot_ms >= ROLL_PATIENCE_MS", "_boot_ms >= 55000"),
    "redial": Rule(FENCE, "request->action = LEASE_REDIAL;\n        return true;", ""),
    "patience_restarts": Rule(
        FENCE, "!fence->falling_short || changed", "!fence->falling_short", first_seed=2808
    ),
    "replicas_in_hash": Rule(STORE, "if (inherited)", "if (inherited || !remembered->count)"),
    "restart_is_no_promotion": Rule(STORE, "facts->has_replicated", "facts->run_id"),
    "replicas_in_daemon": Rule(
        FENCE,
        "request->remembered = fence->replicas;",
        "request->remembered = fence->replicas;\n"
        "request->remembered.count = request->remembered.names[0] = 0;",
    ),
    "replicas_by_name": Rule(STORE, "all.count += add_name(all.names, *name);", ""),
    "gap_restarts_lease": Rule(KEEPER, "keeper->fence.has_had_replicas &&", "false &&"),
    "reconnect_ends_lease": Rule(
        FENCE, "replaced = true;\n        fence->generation++;", "", first_seed=15445
    ),
    # Time
    "clock_check": Rule(STORE, "LEASE_MAX_CLOCK_DIFFERENCE_MS", "INT64_MAX", "wild clock"),
    "time_never_back": Rule(
        "server/lease/cluster_time.c",
        "= cluster_time_now(time, received_boot_ms);",
        "= 0;",
        "disorder",
    ),
    "never_ahead": Rule(ALLOCATOR, "next_ms > now_ms", "next_ms == INT64_MAX", "disorder"),
    "cursor_never_back": Rule(
        ALLOCATOR,
        "cursor = (struct snowflake){.unix_ms = next_ms}",
        "cursor = (struct snowflake){.unix_ms = after_ms}",
    ),
    # Daily blocks
    "code": Rule(
        "tests/sim/ledger.c",
        "code_of(number, block.granted_ms)",
        "code_of(number, older->granted_ms)",
    ),
    "block_needs_lease": Rule(STORE, "!lease || call", "lease && call"),
    "block_needs_start": Rule(
        STORE, " || call->facts.now_ms < lease->from_ms", "", covered_by=("start_reached",)
    ),
    "highest_seen": Rule(STORE, ", block->highest_seen)", ", 0)", None),
}
