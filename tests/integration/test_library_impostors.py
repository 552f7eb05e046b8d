"""libfirn against servers that are no daemon, or answer as none should."""

import socket
import struct
import threading
from contextlib import suppress

import pytest

from harness import free_port, message, refused, wait_for
from harness.connections import reset
from harness.library import Driver, connect
from harness.nng_client import REP_GREETING, read_exactly

NUMBERS, TEXTS = "NextSnowflakeRunsResponse", "NextTextRunsResponse"


class Impostor:
    """A server that hands each connection to `behave`."""

    def __init__(self, behave):
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.connections = 0
        self._listener = socket.create_server(("127.0.0.1", self.port))
        threading.Thread(target=self._serve, args=(behave,), daemon=True).start()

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


def answer_as_overloaded(connection):
    refusal = message("Reply")(status=8, message="10000 calls are already waiting for IDs")
    replying(refusal.SerializeToString())(connection)


def success(response, **fields):
    body = message(response)(**fields).SerializeToString()
    return message("Reply")(body=body).SerializeToString()


@pytest.mark.parametrize("behave", [answer_as_http, answer_as_overloaded])
def test_one_that_cannot_serve_does_not_fail_a_call_while_a_daemon_restarts(shared, lab, behave):
    impostor, proxy = lab.own(Impostor(behave)), lab.proxy(shared)
    proxy.cut()
    load = lab.load(connect(lab, impostor, proxy).next, interval=0.01)
    wait_for(lambda: impostor.connections >= 3 or load.errors, "a third try")
    proxy.heal()
    load.advance(1)
    load.close()
    assert load.errors == []


def test_a_reply_that_makes_no_sense_is_an_error(lab, forked):
    cases = [
        ("next", b"\xff\xff\xff"),
        ("next", success(NUMBERS)),
        ("next", success(NUMBERS, firsts=[1, 2], counts=[1])),
        ("next", success(NUMBERS, firsts=[2**63 - 2], counts=[3])),
        ("text", success(TEXTS, runs=[dict(ids=b"abc", width=0)])),
        ("text", success(TEXTS, runs=[dict(ids=b"abc", width=2)])),
        ("text", success(TEXTS, runs=[dict(ids=b"abc", width=3, prefix=b"x" * 5000)])),
        ("text", success(TEXTS, runs=[dict(ids=b"abc", width=3, user_offset=4)], has_user=True)),
    ]
    driver = Driver(lab, forked=forked)
    for call, payload in cases:
        client = driver.open(lab.own(Impostor(replying(payload))), timeout_ms=20000)
        with refused("INTERNAL"):
            client.call(call, kind="time", user="U")

    endless = driver.open(lab.own(Impostor(replying(b"", 2**40))), timeout_ms=500)
    assert endless.answers("next")[0].status != "OK"


@pytest.mark.parametrize("no_cache", [0, 1])
def test_a_batch_too_large_for_its_deadline_says_how_far_it_got(lab, no_cache):
    frugal = lab.own(Impostor(replying(success(NUMBERS, firsts=[1], counts=[1]))))
    client = connect(lab, frugal, timeout_ms=2000, no_cache=no_cache)
    with refused("DEADLINE_EXCEEDED", "some IDs drawn"):
        client.call("many", count=1_000_000, summary=1)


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


def test_dialling_goes_on_after_a_peer_that_accepts_and_resets(lab):
    def close_then_reset(connection):
        connection.shutdown(socket.SHUT_WR)
        reset(connection)

    redis, impostor = lab.redis(), Impostor(close_then_reset)
    load = lab.load(connect(lab, impostor, timeout_ms=40000).next, interval=0)
    wait_for(lambda: impostor.connections >= 20, "twenty tries")
    impostor.close()
    lab.daemon(redis, {"listen": f"tcp://{impostor.address}"}, wait=False)
    load.advance(1)
    load.close()
    assert load.errors == []


def test_the_wrong_port_is_named_as_such(lab, forked):
    with refused("FAILED_PRECONDITION", "does not speak nng"):
        connect(lab, lab.own(Impostor(answer_as_http)), forked=forked).next()


def test_one_wrong_port_does_not_fail_a_call_early_while_a_name_is_unresolved(lab):
    wrong = lab.own(Impostor(answer_as_http))
    (answer,) = connect(lab, wrong, "daemons.test", timeout_ms=500).answers("next")
    assert answer.milliseconds >= 490 and "does not speak nng" in answer.result
