"""Named counters."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import RpcError, assert_increasing, assert_unique, fresh, holds_for, refused, wait_for

LARGEST = 2**53 - 1
CACHE_LIFETIME_SECONDS = 2


@pytest.fixture
def name():
    return fresh()


def create(daemon, name, **fields):
    return daemon.nng.call("Counters.Create", name=name, **fields)


def numbers(daemon, name, count=1):
    return [int(id) for id in daemon.nng.ids(name, count)]


def numbers_once_redis_is_back(daemon, name, count=1):
    return wait_for(lambda: numbers(daemon, name, count), "the counter", ignoring=RpcError)


@pytest.mark.parametrize("uncached", [False, True])
@pytest.mark.parametrize(
    "fields, expected",
    [
        ({}, ["1", "2", "3"]),
        ({"start": 0}, ["0", "1", "2"]),
        ({"start": 1000, "step": 10}, ["1000", "1010", "1020"]),
        ({"start": 10**15}, [str(10**15 + i) for i in range(3)]),
        ({"start": 99, "template": "ORDER_{seq:2}"}, ["ORDER_99", "ORDER_100", "ORDER_101"]),
    ],
    ids=["defaults", "zero", "step", "sixteen digits", "template"],
)
def test_a_counter_counts_as_it_was_created(shared, name, fields, expected, uncached):
    create(shared, name, uncached=uncached, **fields)
    assert shared.nng.ids(name) + shared.nng.ids(name.upper(), 2) == expected


def test_a_block_is_logged_with_its_first_and_last_number(shared, name):
    create(shared, name, start=1000, step=10)
    numbers(shared, name)
    following = shared.nng.call("Counters.Get", name=name).next
    shared.wait_for_log(rf"block granted.*{name}\W+first\W+1000\b")
    shared.wait_for_log(rf"block granted.*{name}.*last\W+{following - 10}\b")


def test_a_bad_name_is_quoted_as_it_was_typed(shared):
    with refused("INVALID_ARGUMENT", "Order:Tag"):
        create(shared, "Order:Tag")


def test_a_counter_is_shown_and_listed(shared, name):
    create(shared, name, start=5, step=5, uncached=True, template="N{seq}")
    shared.nng.ids(name, 2)
    shown = shared.nng.call("Counters.Get", name=name)
    assert (shown.start, shown.step, shown.next) == (5, 5, 15)
    assert (shown.restart, shown.template, shown.uncached) == ("never", "N{seq}", True)
    assert shown in shared.nng.call("Counters.List").counters


def test_creating_a_counter_again_never_resets_it(shared, name):
    create(shared, name, start=10, uncached=True)
    assert numbers(shared, name) == [10]
    assert create(shared, name, start=10, uncached=True).next == 11
    with refused("ALREADY_EXISTS", name):
        create(shared, name, start=1, uncached=True)
    assert numbers(shared, name) == [11]


def test_a_missing_counter_is_an_error_until_it_is_created(shared, name):
    with refused("NOT_FOUND", name):
        shared.nng.ids(name)
    with refused("NOT_FOUND", name):
        shared.nng.call("Counters.Raise", name=name, floor=5)
    with refused("NOT_FOUND", name):
        shared.nng.call("Counters.Get", name=name)
    create(shared, name)
    assert numbers(shared, name) == [1]


@pytest.mark.parametrize(
    "fields, mention",
    [
        ({"name": ""}, "name"),
        ({"name": "9lives"}, "name"),
        ({"name": "a b"}, "name"),
        ({"name": "n" * 65}, "name"),
        ({"start": -1}, "start"),
        ({"start": 2**62}, "start"),
        ({"restart": "weekly"}, "restart"),
        ({"template": "ORDER"}, "{seq}"),
        ({"template": "{seq"}, "template"),
        ({"template": "{seq}", "restart": "daily"}, "template"),
    ],
)
def test_a_bad_counter_is_refused_and_not_created(shared, name, fields, mention):
    before = shared.nng.call("Counters.List").counters
    with refused("INVALID_ARGUMENT", mention):
        shared.nng.call("Counters.Create", **{"name": name} | fields)
    assert shared.nng.call("Counters.List").counters == before


def test_a_counter_cannot_take_the_name_of_a_kind(shared):
    with refused("ALREADY_EXISTS", "uuid7"):
        create(shared, "UUID7")


@pytest.mark.parametrize("uncached", [False, True])
def test_a_counter_that_runs_out_errs_and_does_not_wrap(shared, name, uncached):
    create(shared, name, start=LARGEST - 25, step=10, uncached=uncached)
    assert numbers(shared, name, 2) == [LARGEST - 25, LARGEST - 15]
    with refused("OUT_OF_RANGE"):
        shared.nng.ids(name, 2)


def test_a_counter_is_raised_in_its_step_and_never_lowered(shared, name):
    create(shared, name, start=3, step=10, uncached=True)
    assert shared.nng.call("Counters.Raise", name=name, floor=103).next == 113
    assert shared.nng.call("Counters.Raise", name=name, floor=5).next == 113
    assert numbers(shared, name) == [113]


def test_an_uncached_counter_has_no_gap_across_daemons_and_restarts(lab):
    redis = lab.redis(durable=True)
    daemons = lab.daemons(2, redis)
    create(daemons[0], "invoice", uncached=True)
    drawn = [n for daemon in daemons * 3 for n in numbers(daemon, "invoice")]
    drawn += [int(daemon.cli("next", "invoice").stdout) for daemon in daemons]
    redis.restart()
    daemons[0].restart()
    drawn += [n for daemon in daemons * 3 for n in numbers_once_redis_is_back(daemon, "invoice")]
    assert drawn == list(range(1, 15))


@pytest.mark.threaded
@pytest.mark.parametrize("uncached", [False, True])
def test_many_threads_share_a_counter_without_a_repeat(shared, name, uncached):
    create(shared, name, uncached=uncached)
    sizes = [1, 7, 150, 2000] * 25
    with ThreadPoolExecutor(12) as pool:
        batches = list(pool.map(lambda size: numbers(shared, name, size), sizes))
    assert [len(batch) for batch in batches] == sizes
    assert sorted(n for batch in batches for n in batch) == list(range(1, sum(sizes) + 1))


def test_a_raise_reaches_every_daemon_within_the_cache_lifetime(lab):
    daemons = lab.daemons(2, lab.redis(durable=True))
    create(daemons[0], "orders")
    loads = [
        lab.load(lambda daemon=daemon: [(time.monotonic(), *numbers(daemon, "orders"))])
        for daemon in daemons
    ]
    for load in loads:
        load.advance()
    daemons[0].nng.call("Counters.Raise", name="orders", floor=1_000_000)
    due = time.monotonic() + CACHE_LIFETIME_SECONDS
    for load in loads:
        wait_for(lambda: load.ids[-1][0] > due + 0.5, "the lifetime to pass")
        load.close()
        assert load.errors == []
        assert min(number for asked, number in load.ids if asked > due) > 1_000_000
    assert_unique([number for load in loads for _, number in load.ids])


def test_a_raise_reaches_a_daemon_that_has_been_idle_since_an_outage(lab):
    redis = lab.redis(durable=True)
    link = lab.proxy(redis)
    idle, other = lab.daemon(link, {"min_block": 1000}, wait=False), lab.daemon(redis)
    idle.wait_ready()
    create(other, "orders")
    assert numbers(idle, "orders") == [1]
    link.cut()
    holds_for(CACHE_LIFETIME_SECONDS, lambda: numbers(idle, "orders"), "numbers in an outage")
    link.heal()
    wait_for(lambda: idle.nng.call("Counters.List"), "Redis", ignoring=RpcError)

    other.nng.call("Counters.Raise", name="orders", floor=5000)
    time.sleep(CACHE_LIFETIME_SECONDS)  # a call would end the idleness
    assert numbers_once_redis_is_back(idle, "orders") == [5001]


@pytest.mark.parametrize(
    "options, setting",
    [
        ([], "appendonly"),
        (["--appendonly", "yes"], "appendfsync"),
        (
            ["--appendonly", "yes", "--appendfsync", "always"]
            + ["--maxmemory", "1gb", "--maxmemory-policy", "allkeys-lru"],
            "maxmemory-policy",
        ),
    ],
    ids=["stock", "lazy sync", "evicting"],
)
def test_a_redis_that_may_forget_is_refused_with_the_setting_to_change(lab, options, setting):
    daemon = lab.daemon(lab.redis(*options))
    with refused("FAILED_PRECONDITION", setting):
        create(daemon, "orders")
    assert daemon.nng.ids("business", user="u")


def test_the_durability_check_can_be_waived(lab):
    daemon = lab.daemon(lab.redis(), {"redis.durability": "trust"})
    create(daemon, "orders")
    assert numbers(daemon, "orders") == [1]


def test_a_counter_never_repeats_when_everything_is_killed(lab):
    redis = lab.redis(durable=True)
    daemons = lab.daemons(2, redis)
    create(daemons[0], "cached")
    create(daemons[0], "uncached", uncached=True)
    loads = {
        name: [lab.load(lambda d=d, name=name: numbers(d, name, 30)) for d in daemons]
        for name in ("cached", "uncached")
    }
    for _ in range(2):
        for load in loads["cached"] + loads["uncached"]:
            load.advance(10)
        for process in (redis, *daemons):
            process.kill()
        for process in (redis, *daemons):
            process.start()
    for pair in loads.values():
        for load in pair:
            load.advance(10)
            load.close()
            assert_increasing(load.ids)
        assert_unique(pair[0].ids + pair[1].ids)


def test_a_lost_reply_costs_a_gap_and_never_a_repeat(lab):
    link = lab.proxy(lab.redis(durable=True))
    daemon = lab.daemon(link)
    create(daemon, "orders", uncached=True)
    drawn = numbers(daemon, "orders", 3)
    dropped = link.drop_reply(b"orders")
    drawn += numbers_once_redis_is_back(daemon, "orders", 3)
    assert dropped.is_set()
    assert drawn == [1, 2, 3, 7, 8, 9]


@pytest.mark.parametrize("uncached", [False, True])
def test_after_a_flush_a_counter_errs_and_does_not_restart(lab, uncached):
    redis = lab.redis(durable=True)
    daemon = lab.daemon(redis)
    create(daemon, "orders", uncached=uncached)
    load = lab.load(lambda: numbers(daemon, "orders", 50))
    load.advance()
    redis.client.flushall()
    wait_for(lambda: load.errors and load.errors[-1].status == "NOT_FOUND", "an error")
    load.close()
    assert_increasing(load.ids)
    with refused("NOT_FOUND", "a start above its last number"):
        daemon.restart().nng.ids("orders")
    redis.kill()
    with pytest.raises(RpcError, match='"busines" is not a kind in the settings'):
        daemon.nng.ids("busines")
