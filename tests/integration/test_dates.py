"""The dates in IDs: time zones, midnight, odd days, and counters that restart."""

from datetime import datetime, timedelta, timezone

import pytest

from harness import assert_unique, wait_for


def test_the_hosts_time_zone_changes_nothing(lab):
    clock = lab.clock("2030-06-15T11:00:00+00:00")
    redis = lab.redis(clock=clock)
    zones = ["Pacific/Kiritimati", "Etc/GMT+12"]  # where it is the 16th and the 14th
    for daemon in [lab.daemon(redis, clock=clock, env={"TZ": z}, wait=False) for z in zones]:
        assert daemon.wait_ready().nng.ids("time")[0].startswith("2030061511")
        assert daemon.nng.ids("business", user="u")[0].startswith("20300615-")


def test_at_local_midnight_the_date_changes_and_numbering_starts_again(lab):
    midnight = datetime.fromisoformat("2030-03-02T00:00:00+07:00").timestamp()
    clock = lab.clock(midnight - 3600)
    daemons = lab.daemons(2, lab.redis(clock=clock), {"timezone": "Asia/Bangkok"}, clock=clock)

    def draw(daemon):
        return [(clock.now(), daemon.nng.ids("business", user="u")[0], clock.now())]

    loads = [lab.load(lambda daemon=daemon: draw(daemon)) for daemon in daemons]
    for load in loads:
        load.advance()
    clock.travel(midnight - 8, *daemons)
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
            clock.travel(text, daemon)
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
    clock.travel("2030-03-01T12:00:00+00:00", daemon)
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
        clock.travel(f"{day}T12:30:00+00:00", daemon)
        assert [daemon.nng.ids(period)[0] for period in periods] == expected
        for period, id in zip(periods, expected):
            cached = daemon.nng.ids(f"cached-{period}")[0]
            assert cached == id if id.endswith("-5") else cached.startswith(id[:-1])
