"""Wrong clocks, midnight, odd dates, and the end of the time field."""

import time
from datetime import datetime, timedelta, timezone

import pytest

from harness import assert_increasing, assert_unique, holds_for, refused, wait_for
from harness.snowflakes import END_MS, unpack

HOUR = 3600
YEAR = 365 * 24 * HOUR
STEPS = {"back 5 ms": -0.005, "back 1 s": -1, "back 1 h": -HOUR, "ahead 1 year": YEAR}


def latest_lease_end(redis):
    fields = redis.client.hgetall("firn:{default}")
    return max(int(text.split()[0]) for name, text in fields.items() if name.startswith("slot:"))


def travel(clock, moment, *daemons):
    """Moves a clock that Redis and the daemons share, and waits for cluster time to follow."""
    clock.set(moment)
    for daemon in daemons:
        daemon.wait_status(lambda s: abs(s.clock_difference_ms) < 50, "the new time")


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
    clock.set_offset(0)
    assert unpack(daemon.wait_ready().nng.snowflakes()[0]).unix_ms <= time.time() * 1000


def test_the_hosts_time_zone_changes_nothing(lab):
    clock = lab.clock("2030-06-15T11:00:00+00:00")
    redis = lab.redis(clock=clock)
    zones = ["Pacific/Kiritimati", "Etc/GMT+12"]  # where it is the 16th and the 14th
    for daemon in [lab.daemon(redis, clock=clock, env={"TZ": z}, wait=False) for z in zones]:
        assert daemon.wait_ready().nng.ids("time")[0].startswith("2030061511")
        assert daemon.nng.ids("business", user="u")[0].startswith("20300615-")


def test_the_end_of_the_time_field_is_announced_and_then_enforced(lab):
    clock = lab.clock(END_MS / 1000 - HOUR)
    daemon = lab.daemon(lab.redis(clock=clock), clock=clock)
    assert daemon.status().time_field_ends == "2080-07-10T17:30:30.208Z"
    assert abs(daemon.metric("firn_time_field_end_timestamp_seconds") - END_MS / 1000) < 1

    load = lab.load(lambda: daemon.nng.snowflakes(100))
    travel(clock, END_MS / 1000 - 8, daemon)
    wait_for(lambda: clock.now() * 1000 > END_MS + 500, "the end")
    load.close()
    for kind in ("snowflake", "time"):
        with refused("OUT_OF_RANGE", "2080-07-10"):
            daemon.nng.ids(kind)
    assert not daemon.is_ready()
    assert_increasing([0, *load.ids, 2**63])
    assert unpack(load.ids[-1]).unix_ms > END_MS - 5000

    late = lab.daemon(daemon.redis, clock=clock, wait=False)
    assert late.wait() != 0
    assert "2080-07-10" in late.log


def test_a_js53_id_at_its_last_moment_survives_a_double(lab):
    daemon = lab.daemon(lab.redis(), {"layout": "js53"})
    highest = daemon.nng.call("Ids.GetSpan", from_unix_ms=0, to_unix_ms=2**62).highest
    assert highest == 2**53 - 1
    assert all(int(float(id)) == id for id in [highest, *daemon.nng.snowflakes(1000)])


def test_at_local_midnight_the_date_changes_and_numbering_starts_again(lab):
    midnight = datetime.fromisoformat("2030-03-02T00:00:00+07:00").timestamp()
    clock = lab.clock(midnight - HOUR)
    daemons = lab.daemons(2, lab.redis(clock=clock), {"timezone": "Asia/Bangkok"}, clock=clock)

    def draw(daemon):
        return [(clock.now(), daemon.nng.ids("business", user="u")[0], clock.now())]

    loads = [lab.load(lambda daemon=daemon: draw(daemon)) for daemon in daemons]
    for load in loads:
        load.advance()
    travel(clock, midnight - 8, *daemons)
    asked = clock.now()
    batch = daemons[0].nng.call("Ids.NextTextRuns", kind="business", count=5)
    assert batch.runs[0].ids.startswith(b"20300301-")
    assert 0 < batch.lifetime_ms <= (midnight - asked) * 1000 + 100

    wait_for(lambda: clock.now() > midnight + 0.5, "midnight")
    for load in loads:
        load.advance()
        load.close()
        assert load.errors == []
    drawn = loads[0].ids + loads[1].ids
    assert {id[:8] for _, id, received in drawn if received < midnight - 0.1} == {"20300301"}
    assert {id[:8] for sent, id, _ in drawn if sent > midnight + 0.1} == {"20300302"}
    assert_unique([id[:-5] for _, id, _ in drawn])
    assert min(id for _, id, _ in drawn if id >= "20300302").startswith("20300302-u-0001-")


@pytest.mark.parametrize(
    "moments",
    [
        ["2024-12-30T23:30:00-05:00"],  # in the first week of 2025
        ["2028-02-29T23:30:00-05:00", "2028-03-01T00:30:00-05:00"],
        ["2027-03-14T01:30:00-05:00", "2027-03-14T03:30:00-04:00", "2027-03-15T00:30:00-04:00"],
        ["2027-11-07T01:30:00-04:00", "2027-11-07T01:30:00-05:00", "2027-11-07T23:30:00-05:00"],
    ],
    ids=["week year", "leap day", "clocks go forward", "clocks go back"],
)
def test_odd_days_get_the_right_date_and_time(lab, moments):
    clock = lab.clock(moments[0])
    daemon = lab.daemon(lab.redis(clock=clock), {"timezone": "America/New_York"}, clock=clock)
    ids = []
    for text in moments:
        if ids:
            travel(clock, text, daemon)
            daemon.wait_fresh(clock)
        moment = datetime.fromisoformat(text)
        standard = moment.astimezone(timezone(timedelta(hours=-5)))
        business, stamped = daemon.nng.ids("business", 50, "u"), daemon.nng.ids("time", 50)
        assert {id[:8] for id in business} == {f"{moment:%Y%m%d}"}
        assert {id[:11] for id in stamped} == {f"{standard:%Y%m%d%H}3"}
        ids += business + stamped
    assert_unique(ids)


def test_daily_counters_of_old_dates_are_pruned(lab):
    clock = lab.clock("2030-01-01T12:00:00+00:00")
    redis = lab.redis(clock=clock)
    daemon = lab.daemon(redis, clock=clock)
    daemon.nng.ids("business", user="u")
    travel(clock, "2030-03-01T12:00:00+00:00", daemon)
    daemon.wait_fresh(clock)
    assert daemon.nng.ids("business", user="u")[0].startswith("20300301-u-0001-")
    fields = redis.client.hkeys("firn:{default}")
    assert [field[:12] for field in fields if field.startswith("day:")] == ["day:20300301"]


def test_a_named_counter_restarts_with_its_period(lab):
    clock = lab.clock("2030-11-29T12:00:00+00:00")
    daemon = lab.daemon(lab.redis(durable=True, clock=clock), clock=clock)
    periods = ["never", "daily", "monthly", "yearly"]
    for period in periods:
        daemon.nng.call("Counters.Create", name=period, restart=period, start=5, uncached=True)
        daemon.nng.call("Counters.Create", name=f"cached-{period}", restart=period, start=5)
    for day, expected in {
        "2030-11-29": ["5", "20301129-5", "203011-5", "2030-5"],
        "2030-11-30": ["6", "20301130-5", "203011-6", "2030-6"],
        "2030-12-01": ["7", "20301201-5", "203012-5", "2030-7"],
        "2031-01-01": ["8", "20310101-5", "203101-5", "2031-5"],
    }.items():
        travel(clock, f"{day}T12:30:00+00:00", daemon)
        assert [daemon.nng.ids(period)[0] for period in periods] == expected
        for period, id in zip(periods, expected):
            cached = daemon.nng.ids(f"cached-{period}")[0]
            assert cached == id if id.endswith("-5") else cached.startswith(id[:-1])
