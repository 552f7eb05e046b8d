"""libfirn among daemons that start, stop, freeze, lag and misbehave."""

import socket
import struct
import threading
from contextlib import suppress

import pytest

from harness import assert_unique, free_port, message, refused, wait_for
from harness.library import Driver, connect
from harness.nng_client import REP_GREETING, read_exactly
from harness.snowflakes import unpack

either_link = pytest.mark.parametrize("forked", [False, True], ids=["nng", "forked"])


def serving(client, daemons):
    """The daemon that the client's next ID comes from."""
    slot = unpack(client.next()[0]).slot
    return next(daemon for daemon in daemons if slot in daemon.status().slots)


class Impostor:
    """A server that hands each connection to `behave`."""

    def __init__(self, behave, port=None):
        self.port = port or free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.connections = 0
        self._listener = socket.create_server(("127.0.0.1", self.port))
        self._thread = threading.Thread(target=self._serve, args=(behave,), daemon=True)
        self._thread.start()

    def _serve(self, behave):
        with suppress(OSError):
            while True:
                connection, _ = self._listener.accept()
                self.connections += 1
                with connection, suppress(OSError):
                    behave(connection)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()


def answer_as_http(connection):
    connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
    while connection.recv(100):
        pass


def replying(payload, claimed_size=None):
    def behave(connection):
        connection.sendall(REP_GREETING)
        read_exactly(connection, 8)
        while True:
            request = read_exactly(connection, struct.unpack(">Q", read_exactly(connection, 8))[0])
            size = claimed_size or len(payload) + 4
            connection.sendall(struct.pack(">Q", size) + request[:4] + payload)

    return behave


@either_link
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


def test_an_overloaded_daemon_is_passed_over(shared, lab):
    refusal = message("Reply")(status=8, message="10000 calls are already waiting for IDs")
    driver = Driver(lab)
    overloaded = lab.own(Impostor(replying(refusal.SerializeToString())))
    proxy = lab.proxy(shared)
    proxy.cut()
    client = driver.open(overloaded, proxy, timeout_ms=20000)
    load = lab.load(client.next, interval=0.01)
    wait_for(lambda: overloaded.connections >= 2 or load.errors, "a second try")
    proxy.heal()
    assert load.errors == []
    load.advance(1)
    load.close()
    assert load.errors == []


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


@pytest.mark.parametrize("no_cache", [0, 1])
def test_a_batch_too_large_for_its_deadline_says_how_far_it_got(lab, no_cache):
    one_id = message("NextSnowflakeRunsResponse")(firsts=[1], counts=[1]).SerializeToString()
    frugal = lab.own(Impostor(replying(message("Reply")(body=one_id).SerializeToString())))
    client = connect(lab, frugal, timeout_ms=2000, no_cache=no_cache)
    with refused("DEADLINE_EXCEEDED", "some IDs drawn"):
        client.call("many", count=1_000_000, summary=1)


@either_link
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


def test_giving_up_on_replies_that_trickle_in_does_not_pile_up_connections(shared, lab):
    def trickle(connection):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.sendall(REP_GREETING)
        read_exactly(connection, 16)
        connection.sendall(struct.pack(">Q", 4_000_000))
        while True:
            connection.sendall(b"x")

    slow = lab.own(Impostor(trickle))
    client = connect(lab, slow, timeout_ms=100)
    client.answers("next")
    before = client.driver.descriptors()
    wait_for(lambda: client.answers("next") and slow.connections > 40, "forty connections")
    wait_for(lambda: client.driver.descriptors() < before + 10, "most of them to be closed")
    assert client.driver.open(shared, timeout_ms=20000).next()
    # Threads that are stuck inside nng would count as leaks at a sanitizer's exit.
    client.driver.kill()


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


def test_dialling_goes_on_after_a_peer_that_accepts_and_resets(lab):
    def close_then_reset(connection):
        connection.shutdown(socket.SHUT_WR)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    redis, impostor = lab.redis(), Impostor(close_then_reset)
    load = lab.load(connect(lab, impostor, timeout_ms=40000).next, interval=0)
    wait_for(lambda: impostor.connections >= 20, "twenty tries")
    impostor.close()
    lab.daemon(redis, {"listen": f"tcp://{impostor.address}"}, wait=False)
    load.advance(1)
    load.close()
    assert load.errors == []


@either_link
def test_a_reply_that_makes_no_sense_is_an_error(lab, forked):
    def reply(name, **fields):
        return message("Reply")(
            body=message(name)(**fields).SerializeToString()
        ).SerializeToString()

    numbers, texts = "NextSnowflakeRunsResponse", "NextTextRunsResponse"
    cases = [
        ("next", b"\xff\xff\xff"),
        ("next", reply(numbers)),
        ("next", reply(numbers, firsts=[1, 2], counts=[1])),
        ("next", reply(numbers, firsts=[2**63 - 2], counts=[3])),
        ("text", reply(texts, runs=[{"ids": b"abc", "width": 0}])),
        ("text", reply(texts, runs=[{"ids": b"abc", "width": 2}])),
        ("text", reply(texts, runs=[{"ids": b"abc", "width": 3, "prefix": b"x" * 5000}])),
        ("text", reply(texts, runs=[{"ids": b"abc", "width": 3, "user_offset": 4}], has_user=True)),
    ]
    client = connect(lab, "127.0.0.1:1", forked=forked)
    for call, payload in cases:
        client = client.driver.open(lab.own(Impostor(replying(payload))), timeout_ms=20000)
        with refused("INTERNAL"):
            client.call(call, kind="time", user="U")

    endless = client.driver.open(lab.own(Impostor(replying(b"", 2**40))), timeout_ms=500)
    assert endless.answers("next")[0].status != "OK"


@either_link
def test_the_wrong_port_is_named_as_such(lab, forked):
    with refused("FAILED_PRECONDITION", "does not speak nng"):
        connect(lab, lab.own(Impostor(answer_as_http)), forked=forked).next()


def test_one_wrong_port_does_not_fail_a_call_while_another_daemon_restarts(shared, lab):
    wrong, proxy = lab.own(Impostor(answer_as_http)), lab.proxy(shared)
    proxy.cut()
    load = lab.load(connect(lab, wrong, proxy, timeout_ms=20000).next, interval=0.01)
    wait_for(lambda: wrong.connections >= 3 or load.errors, "a third try")
    proxy.heal()
    assert load.errors == []
    load.advance(1)
    load.close()
    assert load.errors == []


def test_one_wrong_port_does_not_fail_a_call_early_while_a_name_is_unresolved(lab):
    wrong = lab.own(Impostor(answer_as_http))
    (answer,) = connect(lab, wrong, "daemons.test", timeout_ms=500).answers("next")
    assert answer.milliseconds >= 490 and "does not speak nng" in answer.result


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
