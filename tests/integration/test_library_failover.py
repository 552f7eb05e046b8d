"""libfirn among daemons that start, stop, freeze, lag and move."""

import pytest

from harness import assert_unique, free_port, refused, wait_for
from harness.library import Driver, connect
from harness.snowflakes import unpack


def serving(client, daemons):
    """The daemon that the client's next ID comes from."""
    slot = unpack(client.next()[0]).slot
    return next(daemon for daemon in daemons if slot in daemon.status().slots)


def test_every_call_succeeds_with_one_daemon_dead_and_another_frozen(lab, forked):
    daemons = lab.daemons(3, lab.redis())
    client = connect(lab, *daemons, forked=forked, no_cache=1, timeout_ms=4000)
    frozen = serving(client, daemons)
    assert all(serving(client, daemons) is frozen for _ in range(20))
    dead, healthy = (daemon for daemon in daemons if daemon is not frozen)
    dead.kill()
    frozen.pause()

    drawn = client.spread("threads", 4, "next", count=50)
    assert_unique([id for ids in drawn for id in ids])
    assert serving(client, [healthy]) is healthy
    frozen.resume()
    assert serving(client, [frozen, healthy]) is healthy


@pytest.mark.threaded
def test_daemons_restarted_in_turn_lose_no_call(lab):
    daemons = lab.daemons(2, lab.redis(), {"drain": "200ms"})
    callers = [connect(lab, *daemons, no_cache=no_cache) for no_cache in (0, 1)]

    def draw():
        drawn = callers[0].spread("threads", 2, "next", count=500)
        drawn += callers[0].spread("threads", 2, "text", kind="business", user="U", count=100)
        drawn += callers[1].spread("threads", 2, "next", count=20)
        return [id for ids in drawn for id in ids]

    load = lab.load(draw, interval=0.005)
    for daemon in daemons:
        load.advance()
        assert daemon.stop() == 0
        load.advance()
        daemon.start().wait_ready()
    load.advance()
    load.close()
    assert load.errors == []
    assert_unique(load.ids)


def test_a_call_waits_for_a_daemon_that_is_starting(lab):
    redis, port = lab.redis(), free_port()
    client = connect(lab, f"127.0.0.1:{port}", timeout_ms=40000)
    load = lab.load(client.next, interval=0)
    lab.daemon(redis, {"listen": f"tcp://127.0.0.1:{port}"}, wait=False)
    load.advance(1)
    load.close()
    assert load.errors == []


def test_a_call_that_runs_out_of_time_says_what_each_daemon_did(lab):
    nobody = free_port()
    starting = lab.daemon(f"redis://127.0.0.1:{free_port()}", wait=False)
    starting.wait_status()
    client = connect(lab, starting, f"127.0.0.1:{nobody}", timeout_ms=1500)
    (answer,) = client.answers("next")
    assert answer.status == "UNAVAILABLE"
    assert 1490 <= answer.milliseconds < 4000
    assert f"{nobody}: Connection refused" in answer.result
    assert f"{starting.url}: " in answer.result and "Redis" in answer.result


def test_a_frozen_daemon_costs_each_caller_one_deadline(shared, lab, forked):
    proxy = lab.proxy(shared)
    client = connect(lab, proxy, forked=forked, timeout_ms=1000, max_age_ms=1)
    wait_for(lambda: client.answers("next")[0].status == "OK", "a first ID")
    proxy.stall()
    for answer in client.answers("next", "threads", 8):
        assert answer.status == "DEADLINE_EXCEEDED" and "no answer" in answer.result
        assert 990 <= answer.milliseconds < 3000
    proxy.heal()
    wait_for(lambda: client.answers("next")[0].status == "OK", "an ID after the thaw")


def test_closing_does_not_wait_for_a_stuck_prefetch(shared, lab):
    proxy = lab.proxy(shared)
    client = connect(lab, proxy, timeout_ms=30000, max_age_ms=60000)
    client.next(100000)
    asked = proxy.delay_reply(12)
    while not asked.wait(0.002):
        client.next(200)
    assert client.answers("close")[0].milliseconds < 3000


def test_clients_closed_amid_large_replies_leave_nothing_behind(shared, lab):
    client = connect(lab, shared)
    client.next()
    before = client.driver.descriptors()
    for _ in range(10):
        client.text("uuid4", 50000)
        client.call("close")
        client.call("open", servers=shared.url, timeout_ms=20000)
    wait_for(lambda: client.driver.descriptors() < before, "its connections to be closed")


def test_the_client_leaves_a_lagging_daemon_for_one_that_is_not(lab):
    redis = lab.redis()
    proxies = [lab.proxy(redis), lab.proxy(redis)]
    daemons = [lab.daemon(proxy, wait=False) for proxy in proxies]
    client = connect(lab, *[daemon.wait_ready() for daemon in daemons], no_cache=1)
    lagging = serving(client, daemons)
    healthy = daemons[1 - daemons.index(lagging)]
    proxies[daemons.index(lagging)].cut()
    wait_for(lambda: unpack(client.next()[0]).slot in healthy.status().slots, "the move")
    assert lagging.status().ready


def test_every_address_of_a_name_is_used_and_the_name_is_followed(lab):
    port = free_port()
    daemon = lab.daemon(lab.redis(), {"listen": f"tcp://127.0.0.3:{port}"})
    driver = Driver(lab)
    driver.ask("resolve", "127.0.0.1,127.0.0.2,127.0.0.3")
    assert driver.open(f"daemons.test:{port}").next()

    driver.ask("resolve", "127.0.0.2")
    client = driver.open(f"daemons.test:{port}", timeout_ms=1000)
    with refused("UNAVAILABLE", "127.0.0.2"):
        client.next()
    driver.ask("resolve", "127.0.0.3")
    wait_for(lambda: client.answers("next")[0].status == "OK", "the new address")
    daemon.check()


@pytest.mark.parametrize("answer, mention", [("none", "not known"), ("hang", "has not answered")])
def test_a_name_that_does_not_resolve_keeps_the_deadline(shared, lab, answer, mention):
    driver = Driver(lab)
    driver.ask("resolve", answer)
    with refused("UNAVAILABLE", "cannot look up daemons.test", mention):
        driver.open("daemons.test", timeout_ms=500).next()
    assert driver.open("daemons.test", shared).next()


def test_a_name_that_resolves_later_gets_its_share_of_clients(lab):
    daemons = quick, slow = lab.daemons(2, lab.redis())
    driver = Driver(lab)
    driver.ask("resolve", "127.0.0.1")
    client = driver.open(quick)

    def pick():
        client.call("close")
        client.call("open", servers=f"{quick.url},daemons.test:{slow.port}", timeout_ms=20000)
        return serving(client, daemons)

    assert any(pick() is slow for _ in range(40))
    assert any(pick() is quick for _ in range(40))
