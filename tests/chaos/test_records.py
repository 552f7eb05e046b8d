"""The chaos run's checks find duplicates when there are some."""

from harness import wait_for

from .fleet import Fleet
from .records import tally, tally_runs


def test_runs_that_touch_are_not_duplicates_and_runs_that_overlap_are():
    assert tally_runs([(10, 20), (1, 10), (20, 21)]).duplicates == 0
    found = tally_runs([(1, 100), (5, 6), (99, 102), (50, 53)])
    assert (found.count, found.duplicates, found.examples) == (106, 5, [5, 50, 99])


def test_random_digits_do_not_hide_a_repeated_time_id(tmp_path):
    (tmp_path / "a").write_text("20300101-1111\n20300102-1111\n")
    (tmp_path / "b").write_text("20300101-2222\n")
    assert tally("time", tmp_path.iterdir()).duplicates == 1
    assert tally("business", tmp_path.iterdir()).duplicates == 0


def test_daemons_that_are_made_to_share_a_slot_are_caught(lab):
    """Separate namespaces know nothing of each other's leases or counters."""
    redis = lab.redis(durable=True)
    fleet = Fleet(lab, [redis.url] * 3, settings=[{"namespace": n, "slots": "0"} for n in "abc"])
    wait_for(lambda: tally("snowflake", fleet.paths("snowflake")).duplicates, interval=0.5)
    fleet.stop()
    assert fleet.shared_milliseconds() > 0
    assert any("repeat" in problem for problem in fleet.problems(fleet.tallies()))
