"""Wrong clocks, and the end of the time field."""

import time

import pytest

from harness import assert_increasing, assert_unique, holds_for, refused, wait_for
from harness.snowflakes import END_MS, unpack

HOUR = 3600
YEAR = 365 * 24 * HOUR
STEPS = {"back 5 ms": -0.005, "back 1 s": -1, "back 1 h": -HOUR, "ahead 1 year": YEAR}


def latest_lease_end(redis):
    fields = redis.client.hgetall("firn:{default}")
    return max(int(text.split()[0]) for name, text in fields.items() if name.startswith("slot:"))


def test_stepping_a_daemons_wall_clock_changes_nothing(lab):
    redis, clock = lab.redis(), lab.clock()
    daemon = lab.daemon(redis, clock=clock)
    load = lab.load(lambda: daemon.nng.snowflakes(10))
    for offset in STEPS.values():
        clock.set_offset(offset)
        daemon.wait_status(lambda s: abs(s.clock_difference_ms + offset * 1000) < 200, "the step")
        renewed = latest_lease_end(redis)
        wait_for(lambda: latest_lease_end(redis) > renewed + 300, "two more renewals")
        load.advance()
        assert abs(unpack(load.ids[-1]).unix_ms / 1000 - time.time()) < 10
        assert daemon.nng.ids("business", user="u")[0][:4] == str(time.gmtime().tm_year)
    load.close()
    assert load.errors == []
    assert_increasing(load.ids)


@pytest.mark.parametrize("offset", STEPS.values(), ids=STEPS)
def test_stepping_the_clock_of_redis_fails_no_call_and_strands_no_slot(lab, offset):
    clock = lab.clock()
    redis = lab.redis(clock=clock)
    daemons = lab.daemons(2, redis, {"slots": "0-1"})
    loads = [lab.load(lambda daemon=daemon: daemon.nng.snowflakes(10)) for daemon in daemons]

    clock.set_offset(offset)
    if abs(offset) > 10:
        daemons[0].wait_status(lambda s: "clocks differ" in s.problem and s.lag_ms > 1000, "lag")
    else:
        daemons[0].wait_fresh(clock)
    assert latest_lease_end(redis) < (time.time() + 3) * 1000

    clock.set_offset(0)
    for daemon, load in zip(daemons, loads):
        daemon.wait_fresh()
        load.close()
        assert load.errors == []
        assert_increasing(load.ids)
    assert_unique(loads[0].ids + loads[1].ids)


def test_a_daemon_that_starts_with_a_wild_clock_writes_nothing_until_it_is_corrected(lab):
    redis, clock = lab.redis(), lab.clock(time.time() + YEAR)
    daemon = lab.daemon(redis, clock=clock, wait=False)
    daemon.wait_status(lambda status: "clocks differ" in status.problem, "the reason")
    holds_for(1, lambda: redis.client.dbsize() == 0, "an empty Redis")
    assert daemon.metric("firn_clock_difference_seconds") == pytest.approx(-YEAR, abs=60)
    clock.set_offset(0)
    assert unpack(daemon.wait_ready().nng.snowflakes()[0]).unix_ms <= time.time() * 1000


def test_the_end_of_the_time_field_is_announced_and_then_enforced(lab):
    clock = lab.clock(END_MS / 1000 - HOUR)
    daemon = lab.daemon(lab.redis(clock=clock), clock=clock)
    assert daemon.status().time_field_ends == "2080-07-10T17:30:30.208Z"
    assert abs(daemon.metric("firn_time_field_end_timestamp_seconds") - END_MS / 1000) < 1

    load = lab.load(lambda: daemon.nng.snowflakes(100))
    clock.travel(END_MS / 1000 - 8, daemon)
    wait_for(lambda: clock.now() * 1000 > END_MS + 500, "the end")
    load.close()
    for kind in ("snowflake", "time"):
        with refused("OUT_OF_RANGE", "2080-07-10"):
            daemon.nng.ids(kind)
    assert not daemon.is_ready()
    assert_increasing([0, *load.ids, 2**63])
    assert unpack(load.ids[-1]).unix_ms > END_MS - 5000

    assert "2080-07-10" in lab.failed_start(daemon.redis, clock=clock)
