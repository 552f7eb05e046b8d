"""Daemons share a pool of slots, through crashes, partitions and a Redis that forgets."""

import time

import pytest

from harness import assert_increasing, assert_unique, holds_for, refused, wait_for
from harness.snowflakes import unpack

HASH = "firn:{default}"
KINDS = ["snowflake", "time", "business", "uuid7", "uuid4"]


def holders(daemon):
    return {holder.instance: holder for holder in daemon.nng.call("Daemon.ListSlots").holders}


def draw_from(lab, daemon, kind="snowflake", count=20):
    if kind == "snowflake":
        return lab.load(lambda: daemon.nng.snowflakes(count))
    return lab.load(lambda: daemon.nng.ids(kind, count, "u"), interval=0.05)


def collect(loads):
    for load in loads:
        load.advance()
        load.close()
    return [id for load in loads for id in load.ids]


def test_a_daemon_keeps_its_slot_while_others_come_and_go(lab):
    redis = lab.redis()
    pool = {"slots": "0-3", "max_slots": 1}
    resident = lab.daemon(redis, pool)
    lease = holders(resident)[resident.name]
    for _ in range(4):
        visitors = [lab.daemon(redis, pool, wait=False) for _ in range(3)]
        names = {visitor.name for visitor in visitors}
        wait_for(lambda: names <= set(holders(resident)), "every visitor to hold a slot")
        now = holders(resident)[resident.name]
        assert (now.slot, now.from_unix_ms) == (lease.slot, lease.from_unix_ms)
        for visitor in visitors:
            visitor.kill()
    assert sum(field.startswith("slot:") for field in redis.client.hkeys(HASH)) == 4
    assert redis.client.dbsize() <= 3


@pytest.mark.parametrize("fault", ["cut", "stall", "pause"])
def test_a_daemon_that_loses_the_only_slot_repeats_nothing_and_takes_it_back(lab, fault):
    redis = lab.redis()
    link = lab.proxy(redis)
    first = lab.daemon(link, {"slots": "7"})
    loads = [draw_from(lab, first, count=500)]
    loads[0].advance()
    {"cut": link.cut, "stall": link.stall, "pause": first.pause}[fault]()

    second = lab.daemon(redis, {"slots": "7"})
    loads.append(draw_from(lab, second, count=500))
    link.heal()
    first.resume()
    first.wait_status(lambda status: "no slot is free" in status.problem, "a full pool")
    for load in loads:
        load.advance()
        load.close()

    second.kill()
    loads.append(draw_from(lab, first, count=500))
    first.wait_fresh()
    loads[2].advance()
    loads[2].close()
    assert list(first.status().slots) == [7]
    assert_unique([id for load in loads for id in load.ids])
    assert_increasing(loads[0].ids + loads[2].ids)


def test_slots_of_killed_daemons_serve_others_within_six_seconds(lab):
    redis = lab.redis()
    pool = {"slots": "0-3", "max_slots": 1}
    old = lab.daemons(4, redis, pool)
    ids = [id for daemon in old for id in daemon.nng.snowflakes(5000)]
    new = [lab.daemon(redis, pool, wait=False) for _ in range(4)]
    for daemon in new:
        daemon.wait_status(lambda status: "no slot is free" in status.problem, "a full pool")
    for daemon in old:
        daemon.kill()
    killed_ms = time.time() * 1000
    for daemon in new:
        ids += daemon.wait_ready().nng.snowflakes(5000)
    assert max(holder.from_unix_ms for holder in holders(new[0]).values()) < killed_ms + 6000
    assert_unique(ids)


def test_a_daemon_without_a_slot_says_why_and_takes_the_next_free_one(lab):
    redis = lab.redis()
    leaving, _ = lab.daemons(2, redis, {"slots": "4-5", "max_slots": 1})
    freed = list(leaving.status().slots)
    waiting = lab.daemon(redis, {"slots": "4-5"}, wait=False)
    waiting.wait_status(lambda status: "all of 4-5 are leased" in status.problem, "a full pool")
    holds_for(3.5, lambda: not waiting.is_ready(), "being unready")
    with refused("UNAVAILABLE", "no slot is free"):
        waiting.nng.snowflakes()
    assert "no slot is free" in waiting.log

    leaving.stop()
    assert list(waiting.wait_ready().status().slots) == freed


def test_32_daemons_that_start_together_take_32_slots(lab):
    daemons = lab.daemons(32, lab.redis(), {"slots": "0-31"})
    assert {unpack(daemon.nng.snowflakes()[0]).slot for daemon in daemons} == set(range(32))


def test_rubbish_in_the_cursor_key_still_gives_a_slot_of_the_pool(lab):
    redis = lab.redis()
    daemons = []
    for i, rubbish in enumerate(["text", 2**63 - 1, 10**30, 2**53 + 1, -7, 1.5, ""]):
        redis.client.set(f"firn:{{n{i}}}:cursor", rubbish)
        daemons.append(lab.daemon(redis, {"namespace": f"n{i}", "slots": "40-43"}, wait=False))
    redis.client.rpush("firn:{list}:cursor", "item")
    daemons.append(lab.daemon(redis, {"namespace": "list", "slots": "40-43"}, wait=False))
    for daemon in daemons:
        assert 40 <= unpack(daemon.wait_ready().nng.snowflakes()[0]).slot <= 43


@pytest.mark.parametrize(
    "settings",
    [{"datacenter": 32}, {"slots": "1000-1024"}, {"datacenter_bits": 0, "slots": "32"}],
    ids=["datacenter", "slot", "worker"],
)
def test_a_slot_that_would_spill_its_bits_is_refused(lab, settings):
    daemon = lab.daemon(lab.redis(), settings, wait=False)
    assert daemon.wait() != 0
    assert "does not fit" in daemon.log


@pytest.mark.parametrize("loss", ["flush", "empty restart", "old snapshot"])
def test_every_kind_stays_unique_when_redis_loses_its_data(lab, loss):
    redis = lab.redis()
    pool = {"slots": "0-2", "max_slots": 1}
    daemons = lab.daemons(2, redis, pool)
    snapshot = redis.snapshot()
    loads = {kind: [draw_from(lab, daemon, kind) for daemon in daemons] for kind in KINDS}
    for load in loads["business"]:
        load.advance(20)

    if loss == "flush":
        redis.client.flushall()
    else:
        redis.restart(empty=True, snapshot=snapshot if loss == "old snapshot" else None)
    newcomer = lab.daemon(redis, pool)  # knows nothing of what was issued before
    for kind in KINDS:
        loads[kind].append(draw_from(lab, newcomer, kind))
    for daemon in daemons:
        daemon.wait_fresh()

    ids = {kind: collect(loads[kind]) for kind in KINDS}
    for kind in KINDS:
        assert_unique(ids[kind])
    assert_unique([id[:-4] for id in ids["time"]])  # without the help of its random digits
    for load in loads["snowflake"]:
        assert load.errors == []
        assert_increasing(load.ids)


@pytest.mark.parametrize("seconds", [8, pytest.param(60, marks=pytest.mark.all)])
def test_a_daemon_rides_out_an_outage_of_redis_quietly(lab, seconds):
    redis = lab.redis()
    daemon = lab.daemon(redis)
    load = lab.load(lambda: daemon.nng.snowflakes(1000), interval=0.08)
    load.advance()
    lines, cpu = daemon.log.count("\n"), daemon.cpu_seconds()

    redis.kill()
    holds_for(seconds, daemon.is_ready, "being ready", interval=0.5)
    status = daemon.status()
    assert status.problem and status.lag_ms > (seconds - 3) * 1000
    assert daemon.metric("firn_lag_seconds") > seconds - 3
    assert 0 < daemon.log.count("\n") - lines <= 30
    assert daemon.cpu_seconds() - cpu < seconds / 10

    redis.start()
    daemon.wait_fresh()
    load.close()
    assert daemon.status().problem == ""
    assert load.errors == []
    assert_increasing(load.ids)


def test_the_reserve_is_used_to_its_last_id_and_then_calls_are_refused(lab):
    redis = lab.redis()
    daemon = lab.daemon(redis, {"sequence_bits": 2, "max_slots": 1})
    daemon.wait_fresh()
    redis.kill()
    daemon.wait_status(lambda status: status.lag_ms > 2000, "its lease to run out")
    reserve = daemon.nng.call("Ids.NextSnowflakes").reserve
    assert 1400 * 4 <= reserve <= 1600 * 4

    assert_increasing(daemon.nng.snowflakes(reserve))
    with refused("UNAVAILABLE"):
        daemon.nng.snowflakes()
    assert not daemon.is_ready()
    redis.start()
    assert daemon.wait_ready().nng.snowflakes()


def test_a_daemon_refuses_to_lag_by_more_than_max_lag(lab):
    redis = lab.redis()
    daemon = lab.daemon(redis, {"max_lag": "2s"})
    redis.kill()
    wait_for(lambda: not daemon.is_ready(), "the lag to pass its limit")
    with refused("UNAVAILABLE", "max_lag"):
        daemon.nng.snowflakes()
    redis.start()
    assert daemon.wait_ready().nng.snowflakes()


def test_a_quiet_daemons_reserve_counts_down_to_max_lag(lab):
    redis = lab.redis()
    daemon = lab.daemon(redis, {"max_lag": "100s"})
    redis.kill()
    daemon.wait_status(lambda status: status.lag_ms > 1000)
    seconds = {kind.name: kind.reserve_seconds for kind in daemon.status().kinds}
    assert 0 < seconds["snowflake"] < 99
    assert seconds["uuid4"] == 86400


def test_a_busy_daemon_takes_more_slots_but_leaves_half_of_the_pool(lab):
    daemon = lab.daemon(lab.redis(), {"slots": "0-15", "sequence_bits": 4})
    load = lab.load(lambda: daemon.nng.snowflakes(200))
    wait_for(lambda: len({id >> 4 & 1023 for id in load.ids[-5000:]}) > 4, "more slots in use")
    assert len(daemon.status().slots) <= 8
    load.close()
    assert load.errors == []
    assert_increasing(load.ids)


@pytest.mark.parametrize(
    "setting, ours, theirs",
    [("epoch", "1288834974657", "1500000000000"), ("timezone", "UTC", "Asia/Tokyo")],
)
def test_a_daemon_that_disagrees_with_its_namespace_is_refused(lab, setting, ours, theirs):
    redis = lab.redis()
    resident = lab.daemon(redis)
    stranger = lab.daemon(redis, {setting: theirs}, wait=False)
    assert stranger.wait() == 1
    for mention in (ours, theirs, "A new namespace is no way out"):
        assert mention in stranger.log
    assert list(holders(resident)) == [resident.name]


def test_two_sites_with_their_own_redis_and_datacenter_share_no_id(lab):
    sites = [lab.daemon(lab.redis(), {"datacenter": dc}, wait=False) for dc in (1, 2)]
    for site in sites:
        site.wait_ready()
    for kind in KINDS:
        ids = collect([draw_from(lab, site, kind, 2000) for site in sites])
        assert_unique(ids)
        if kind == "business":
            assert_unique([id[:-5] for id in ids])  # {code} alone would not tell sites apart
    assert [unpack(site.nng.snowflakes()[0]).slot >> 5 for site in sites] == [1, 2]


def test_decode_names_the_daemon_that_issued_an_id_after_its_slot_has_moved_on(lab):
    redis = lab.redis()
    first = lab.daemon(redis, {"slots": "3", "instance": "pod-a"})
    old = first.nng.snowflakes()[0]
    first.kill()
    second = lab.daemon(redis, {"slots": "3", "instance": "pod-b"})
    new = second.nng.ids("time")[0]

    assert second.nng.decode(old, find_instance=True).instance == "pod-a"
    assert second.nng.decode(new, find_instance=True).instance == "pod-b"
    assert second.nng.decode(old - (3600_000 << 22), find_instance=True).instance == ""
    assert "pod-a" in second.cli("decode", old).stdout


def test_the_lease_history_is_capped(lab):
    redis = lab.redis()
    lab.daemon(redis, {"slots": "3"}, wait=False)
    for i in range(12):
        wait_for(lambda: "firnd-1" in (redis.client.hget(HASH, "slot:3") or ""), "a new lease")
        redis.client.hset(HASH, "slot:3", f"{i + 2} {i + 1} owner - gone-{i}")
    history = wait_for(lambda: redis.client.keys(f"{HASH}:history*"))[0]
    wait_for(lambda: "gone-11" in redis.client.hget(history, "3"), "the last one to be recorded")
    assert len(redis.client.hget(history, "3").splitlines()) == 8
