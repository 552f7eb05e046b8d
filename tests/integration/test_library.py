"""libfirn's IDs and its cache."""

import re
import time
from collections import Counter
from datetime import datetime

import pytest

from harness import assert_increasing, assert_unique, fresh, refused, wait_for
from harness.library import Driver, connect
from harness.snowflakes import unpack


def numbers(lists):
    return [[int(id) for id in ids] for ids in lists]


def joined(lists):
    return [id for ids in lists for id in ids]


def counter(daemon, **fields):
    name = fresh()
    daemon.nng.call("Counters.Create", name=name, **fields)
    return name


@pytest.mark.threaded
def test_batches_from_many_threads_have_the_exact_count(shared, lab):
    client, everything = connect(lab, shared), []
    for count in (1, 4095, 4096, 4097, 100001):
        batches = numbers(client.spread("threads", 4, "many", count=count))
        for batch in batches:
            assert len(batch) == count
            assert_increasing(batch)
        everything += joined(batches)
    assert_unique(everything)
    assert client.call("many", count=0) == []


def test_a_batch_may_be_larger_than_one_request(shared, lab):
    count = 2**24 + 1
    client = connect(lab, shared, timeout_ms=60000)
    assert client.call("many", count=count, summary=1) == [str(count)]


@pytest.mark.threaded
def test_each_thread_gets_unique_and_increasing_ids(shared, lab):
    client = connect(lab, shared, max_age_ms=20)
    drawn = numbers(client.spread("threads", 8, "next", count=30000))
    for ids in drawn:
        assert_increasing(ids)
    assert_unique(joined(drawn))
    for kind in ("business", "time", "uuid7"):
        ids = joined(client.spread("threads", 8, "text", kind=kind, user="U", count=3000))
        assert len(ids) == 24000
        assert_unique(ids)


def test_single_and_batch_calls_keep_one_order(shared, lab):
    client, ids = connect(lab, shared), []
    for _ in range(10):
        ids += client.next(700) + [int(id) for id in client.call("many", count=300)]
    assert_increasing(ids)


def test_a_cold_cache_serves_many_threads_with_few_requests(shared, lab):
    proxy = lab.proxy(shared)
    proxy.delay = 0.05
    ids = joined(connect(lab, proxy).spread("threads", 200, "next"))
    assert len(ids) == 200
    assert_unique(ids)
    assert proxy.requests < 40


@pytest.mark.threaded
def test_prefetching_goes_on_after_a_lost_and_a_late_reply(shared, lab):
    proxy = lab.proxy(shared)
    client = connect(lab, proxy)
    ids = client.next(20000)
    for trouble in (proxy.drop_reply, lambda: proxy.delay_reply(0.3)):
        happened = trouble()
        while not happened.is_set():
            ids += client.next(20000)
        ids += client.next(20000)
    assert_increasing(ids)

    def is_served_from_the_cache():
        client.next(20000)
        proxy.delay_reply(1)
        return client.answers("next")[0].milliseconds < 500

    wait_for(is_served_from_the_cache, "a call that does not wait for the network")


def test_ids_are_fresh_after_an_idle_spell(shared, lab):
    client = connect(lab, shared, max_age_ms=100)

    def comes_after_another_callers(draw):
        draw(50000)
        time.sleep(0.5)
        fence = shared.nng.snowflakes()[0]
        return draw(1)[0] > fence

    assert comes_after_another_callers(client.next)
    assert comes_after_another_callers(lambda n: [int(id) for id in client.text("snowflake", n)])


def test_ids_drawn_slowly_through_the_cache_spread_evenly(shared, lab):
    client, ids = connect(lab, shared, max_age_ms=5), []
    while len(ids) < 1600:
        ids += client.next(2)
        time.sleep(0.002)
    for modulus, share in ((2, 0.6), (16, 0.125), (1024, 0.02)):
        assert max(Counter(id % modulus for id in ids).values()) < share * len(ids)
    assert len({id % 1024 for id in ids}) > 500


def test_a_slow_caller_wastes_no_numbers(shared, lab):
    name = counter(shared)
    client, ids = connect(lab, shared, max_age_ms=20), []
    for _ in range(10):
        ids += client.text(name)
        time.sleep(0.03)
    ids += client.call("texts", kind=name, count=500) + shared.nng.ids(name)
    assert ids == [str(number) for number in range(1, 512)]


def test_a_counter_is_cached_unless_it_asks_not_to_be(shared, lab):
    proxy = lab.proxy(shared)
    client = connect(lab, proxy)
    cached = counter(shared, template="ORDER_{seq}")
    ids = client.text(cached, 5000)
    assert_increasing([int(id.removeprefix("ORDER_")) for id in ids])
    assert proxy.requests < 500

    strict, ids = counter(shared, uncached=True), []
    for _ in range(3):
        ids += client.text(strict, 20) + shared.nng.ids(strict)
    ids += sorted(joined(client.spread("threads", 8, "text", kind=strict, count=5)), key=int)
    assert ids == [str(number) for number in range(1, 104)]


def test_one_cache_serves_every_user(shared, lab):
    client = connect(lab, shared)
    client.text("business", 2000, user="first")
    for given in ("张伟", " a-b \r", " 张伟", "Ann Lee", "x" * 128, " " + "x" * 128, "张伟"):
        for id in client.text(" Business ", 2, user=given):
            assert re.fullmatch(rf"\d{{8}}-{given.strip()}-\d{{4,}}-\w{{4}}", id)
            assert shared.nng.decode(id).user == given.strip()


def test_bad_input_is_explained_and_spends_no_number(shared, lab):
    name = counter(shared, template="{user}/{seq}")
    client = connect(lab, shared, max_age_ms=60000)
    faults = {None: "needs a user", " ": "needs a user", "x" * 129: "128", "a\x01": "control"}
    for user, mention in (faults | {"a\udcff": "UTF-8"}).items():
        with refused("INVALID_ARGUMENT", mention):
            client.call("texts", kind=name, user=user, count=100)
    with refused("INVALID_ARGUMENT", "6 bytes"):
        client.text(name, user="ann", size=5)
    assert client.text(name, user="ann", size=6) == ["ann/1"]

    with refused("NOT_FOUND", "nonesuch"):
        client.text("nonesuch")
    with refused("INVALID_ARGUMENT", "64 bytes"):
        client.text("k" * 65)
    assert client.text("uuid4", user="a\x01")


def test_no_cached_id_outlives_its_date(lab):
    midnight = datetime.fromisoformat("2028-03-01T00:00:00+07:00").timestamp()
    clock = lab.clock(midnight - 3600)
    daemons = lab.daemons(2, lab.redis(clock=clock), {"timezone": "Asia/Bangkok"}, clock=clock)
    driver = Driver(lab)
    clients = [driver.open(daemon, max_age_ms=60000, timeout_ms=20000) for daemon in daemons]
    clock.travel(midnight - 8, *daemons)
    before = joined(client.text("business", 2000, user="U") for client in clients)
    assert clock.now() < midnight, "the machine was too slow to fill the cache before midnight"
    assert {id[:8] for id in before} == {"20280229"}

    wait_for(lambda: clock.now() > midnight + 0.2, "midnight")
    after = joined(client.text("business", 50, user="U") for client in clients)
    assert {id[:8] for id in after} == {"20280301"}
    assert min(int(id.split("-")[2]) for id in after) == 1
    assert_unique([id.rsplit("-", 1)[0] for id in before + after])


def test_clients_and_kinds_in_one_thread_do_not_mix(shared, lab):
    driver, other = Driver(lab), lab.daemon(shared.redis)
    clients = [(driver.open(daemon), daemon) for daemon in [shared] * 4 + [other] * 4]
    for client, daemon in clients * 2:
        slots = {unpack(id).slot for id in client.next(2000)}
        assert slots.isdisjoint((other if daemon is shared else shared).status().slots)

    client = clients[0][0]
    kinds = [counter(shared, template=f"K{i}-{{seq}}") for i in range(10)]
    ids = []
    for i, kind in list(enumerate(kinds)) * 2:
        ids += client.text(kind, 200)
        assert all(id.startswith(f"K{i}-") for id in ids[-200:])
    assert_unique(ids)


def test_a_new_client_does_not_inherit_a_closed_ones_ids(shared, lab):
    client = connect(lab, shared, max_age_ms=60000)
    for _ in range(5):
        client.next(5000)
        client.call("close")
        with refused("INVALID_ARGUMENT", "NULL"):
            client.next()
        fence = shared.nng.snowflakes()[0]
        client.call("open", servers=shared.url, max_age_ms=60000)
        assert client.next()[0] > fence


def test_servers_are_read_as_people_write_them(shared, lab):
    driver, port = Driver(lab, {"FIRN_SERVER": f"{shared.url}\r"}), shared.port
    assert driver.open().next()
    for servers in (
        f"127.0.0.1:{port}",
        f" TCP://localhost:{port}/ ,",
        f"{shared.url}, {shared.url}",
    ):
        assert driver.open(servers).next()

    mistakes = {
        "": "empty",
        "http://127.0.0.1:7471": "tcp://",
        "/run/firn.sock": "ipc://",
        "127.0.0.1:70000": "port",
        "127.0.0.1:": "port",
        "::1": "brackets",
        "127.0.0.1:1 127.0.0.1:2": "commas",
        "tcp://me:secret@127.0.0.1": "no password",
        "ipc://" + "x" * 200: "107",
        ",".join(["127.0.0.1:1"] * 65): "64",
    }
    client = driver.open(shared)
    client.call("close")
    for servers, mention in mistakes.items():
        with refused("INVALID_ARGUMENT", mention):
            client.call("open", servers=servers)
    with refused("INVALID_ARGUMENT", "FIRN_OPTIONS_INIT"):
        client.call("open", size=0)


def test_a_bad_user_value_is_explained_once(shared, lab):
    (answer,) = connect(lab, shared).answers("text", kind="business", user="u" * 129)
    assert answer.status == "INVALID_ARGUMENT"
    assert answer.result == "the user value is longer than 128 bytes"
