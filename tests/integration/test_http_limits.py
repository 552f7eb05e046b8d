"""Broken, slow and greedy HTTP clients are refused, and the others are served."""

import json
import re
import resource
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPResponse

import pytest

from harness import assert_increasing, free_port, holds_for, wait_for
from harness.connections import reset

MIB = 1 << 20
ONE_ID = b"GET /v1/ids/snowflake HTTP/1.1\r\nHost: localhost\r\n\r\n"
POST = b"POST /v1/ids/snowflake HTTP/1.1\r\nHost: localhost\r\n"
LARGE_ANSWER = b"GET /v1/ids/uuid4?count=100000 HTTP/1.1\r\nHost: localhost\r\n\r\n"
NEARLY_ALL = POST + b"Content-Length: %d\r\n\r\n" % MIB + b" " * (MIB - 1)
TOKEN = "a-token-0123456789"


def connect(lab, daemon, data=b"", small_window=False):
    sock = lab.own(socket.socket())
    if small_window:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1000)
    sock.settimeout(30)
    sock.connect(("127.0.0.1", daemon.http_port))
    with suppress(ConnectionError):
        sock.sendall(data)
    return sock


def read_to_end(sock):
    pieces = []
    with suppress(ConnectionError):
        while piece := sock.recv(MIB):
            pieces.append(piece)
    return b"".join(pieces)


def read_answer(sock):
    response = HTTPResponse(sock)
    response.begin()
    return response.status, response.read()


def codes(data):
    return [int(code) for code in re.findall(rb"HTTP/1\.\d (\d+) ", data)]


def has_hung_up(sock):
    poll = select.poll()
    poll.register(sock, select.POLLRDHUP)
    return bool(poll.poll(0))


@pytest.mark.parametrize(
    "data, code, cause",
    [
        (b"\x16\x03\x01 not HTTP\r\n\r\n", 400, "not HTTP"),
        (b"BREW / HTTP/1.1\r\n\r\n", 501, "method"),
        (b"GET /" + b"a" * 33000 + b" HTTP/1.1\r\n\r\n", 400, "32 KiB"),
        (POST + b"Cookie: " + b"a" * 33000 + b"\r\n\r\n", 400, "32 KiB"),
        (POST + b"Content-Length: -1\r\n\r\n", 400, "not HTTP"),
        (POST + b"Expect: more\r\nContent-Length: 2\r\n\r\n", 417, "Expect"),
        (POST + b"Content-Length: %d\r\n\r\n" % (MIB + 1) + b" " * (MIB + 1), 413, "1 MiB"),
        (POST + b"Content-Length: %d\r\n\r\n" % (8 * MIB) + b" " * (8 * MIB), 413, "1 MiB"),
        (POST + b"Transfer-Encoding: chunked\r\n\r\n200000\r\n", 413, "1 MiB"),
    ],
    ids="garbage method url header length expect body huge_body chunk".split(),
)
def test_what_is_broken_or_too_large_gets_the_json_error(lab, shared, data, code, cause):
    head, body = read_to_end(connect(lab, shared, data)).split(b"\r\n\r\n")
    assert codes(head) == [code] and b"Content-Type: application/json" in head
    assert cause in json.loads(body)["error"]["message"]
    assert shared.http.snowflakes()


@pytest.mark.parametrize(
    "head",
    [
        b"HEAD /healthz HTTP/1.1\r\nContent-Length: 51\r\n\r\n",
        POST + b"Transfer-Encoding: gzip\r\n\r\n",
        POST + b"Transfer-Encoding: chunked\r\nContent-Length: 56\r\n\r\n0\r\n\r\n",
        POST + b"Content-Length: 0\r\nContent-Length: 51\r\n\r\n",
        POST + b"Content-Length : 51\r\n\r\n",
    ],
    ids="head encoding both two_lengths space".split(),
)
def test_a_body_is_never_taken_for_the_next_request(lab, shared, head):
    sock = connect(lab, shared, head + ONE_ID)
    sock.shutdown(socket.SHUT_WR)
    answers = read_to_end(sock)
    assert len(codes(answers)) == 1 and b'"ids"' not in answers


def test_the_largest_body_may_come_whole_or_in_chunks(shared):
    body = b'{"count": 2}'.rjust(MIB)
    for sent in (body, iter([body[:-5], body[-5:]])):
        assert len(shared.http.post("/v1/ids/time", body=sent).json()["ids"]) == 2


def test_a_client_that_expects_100_is_told_to_go_on(lab, shared):
    sock = connect(lab, shared, POST + b"Expect: 100-continue\r\nContent-Length: 2\r\n\r\n")
    assert codes(sock.recv(100)) == [100]
    sock.sendall(b"{}")
    assert read_answer(sock)[0] == 200


def test_head_gets_no_body(lab, shared):
    sock = connect(lab, shared, b"HEAD /metrics HTTP/1.1\r\n\r\nHEAD /v1/ids/time HTTP/1.0\r\n\r\n")
    first, second, rest = read_to_end(sock).split(b"\r\n\r\n")
    assert (codes(first[:15]), codes(second[:15]), rest) == ([200], [405], b"")


def test_http_1_0_stays_open_only_if_it_asks(lab, shared):
    request = b"GET /healthz HTTP/1.0\r\n%s\r\n"
    sock = connect(lab, shared, request % b"Connection: Keep-Alive\r\n" + request % b"" * 2)
    assert re.findall(rb"Connection: (\S+)", read_to_end(sock)) == [b"keep-alive", b"close"]


def test_pipelined_requests_are_answered_in_order(lab, shared):
    through_redis = b"GET /v1/slots HTTP/1.1\r\n\r\n"
    sock = connect(
        lab, shared, (ONE_ID * 9 + through_redis) * 50 + b"GET /healthz HTTP/1.0\r\n\r\n"
    )
    bodies = [json.loads(body) for body in re.findall(rb"\r\n\r\n(\{.*)\n", read_to_end(sock))]
    assert ["ids" in body for body in bodies] == ([True] * 9 + [False]) * 50
    assert_increasing([int(body["ids"][0]) for body in bodies if "ids" in body])


def test_a_client_far_ahead_of_its_answers_is_held_back(lab, shared):
    padded = b"GET /healthz HTTP/1.1\r\nX-Padding: %s\r\n\r\n" % (b"a" * 200)
    sock = connect(lab, shared)
    with ThreadPoolExecutor() as pool:
        pool.submit(sock.sendall, padded * 30_000 + b"GET /healthz HTTP/1.0\r\n\r\n")
        assert codes(read_to_end(sock)) == [200] * 30_001


def test_pipelining_refusals_and_resets_work_over_tls(lab, certificates):
    daemon = lab.daemon(lab.redis(), tls=certificates)

    def send(data):
        plain = connect(lab, daemon, small_window=True)
        sock = lab.own(certificates.context().wrap_socket(plain, server_hostname="localhost"))
        sock.sendall(data)
        return sock

    chunked = POST + b"Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n"
    through_redis = b"GET /v1/slots HTTP/1.1\r\n\r\n"
    sock = send((ONE_ID + through_redis + chunked) * 200 + b"nonsense\r\n\r\n")
    answers = read_to_end(sock)
    assert codes(answers) == [200] * 600 + [400]
    assert json.loads(answers.splitlines()[-1])["error"]["status"] == "INVALID_ARGUMENT"
    for data in (POST, through_redis, LARGE_ANSWER):
        reset(send(data))
    wait_for(lambda: daemon.metric("firn_connections", transport="http") == 1, timeout=8)


def test_a_client_that_half_closes_gets_all_of_its_answer(lab, shared):
    sock = connect(lab, shared, LARGE_ANSWER, small_window=True)
    sock.shutdown(socket.SHUT_WR)
    assert len(json.loads(read_answer(sock)[1])["ids"]) == 100_000


def test_a_line_that_never_ends_is_cut_off(lab, shared):
    before = shared.cuts("http", "too_far_ahead")
    sock = connect(lab, shared, POST + b"Transfer-Encoding: chunked\r\n\r\n" + b"0" * (3 * MIB))
    assert read_to_end(sock) == b""
    assert shared.cuts("http", "too_far_ahead") == before + 1


def test_clients_that_reset_leave_nothing_behind(lab):
    redis = lab.redis()
    daemon = lab.daemon(redis)
    redis.pause()
    for data in (b"", POST, LARGE_ANSWER, b"GET /v1/slots HTTP/1.1\r\n\r\n") * 3:
        sock = connect(lab, daemon, data, small_window=True)
        assert daemon.http.get("/healthz").status == 200
        reset(sock)
    redis.resume()
    wait_for(lambda: daemon.metric("firn_connections", transport="http") == 1, timeout=8)


def test_slow_and_greedy_clients_are_bounded_and_then_cut_off(lab):
    daemon = lab.daemon(lab.redis())
    idle = connect(lab, daemon, ONE_ID)
    assert read_answer(idle)[0] == 200
    silent, trickling = connect(lab, daemon), connect(lab, daemon, POST + b"X-Slow: ")
    deaf = connect(lab, daemon, LARGE_ANSWER * 500, small_window=True)

    hoarders = [connect(lab, daemon, NEARLY_ALL) for _ in range(150)]
    wait_for(lambda: daemon.cuts("http", "memory") >= 50)
    assert daemon.http.snowflakes()
    daemon.assert_memory_under(130 * MIB)

    def all_are_closed():
        with suppress(ConnectionError):
            trickling.send(b"a")
        return all(map(has_hung_up, [silent, trickling, deaf, *hoarders]))

    wait_for(all_are_closed, interval=0.2)
    assert daemon.cuts("http", "slow") >= 2 and daemon.cuts("http", "not_reading") == 1
    idle.sendall(LARGE_ANSWER)
    assert read_answer(idle)[0] == 200


def test_slow_uploads_without_a_token_give_way_to_callers_that_have_one(lab):
    daemon = lab.daemon(lab.redis(), {"auth.tokens": TOKEN}, token=TOKEN)
    reading = f"GET /v1/ids/uuid4?count=100000 HTTP/1.0\r\nAuthorization: Bearer {TOKEN}\r\n\r\n"
    slow_reader = connect(lab, daemon, reading.encode(), small_window=True)
    for size in [MIB] * 55 + [MIB // 16] * 300:  # the small ones leave no gap
        connect(lab, daemon, NEARLY_ALL[:size])
        assert daemon.http.snowflakes()
    wait_for(lambda: daemon.cuts("http", "memory"))

    upload = daemon.client("http").post("/v1/ids/time", body=b'{"count": 2}'.rjust(MIB))
    assert len(upload.json()["ids"]) == 2
    assert len(daemon.client("http").ids("uuid4", 100_000)) == 100_000
    assert len(json.loads(read_answer(slow_reader)[1])["ids"]) == 100_000


def test_unread_answers_hold_up_only_other_large_answers(lab):
    daemon = lab.daemon(lab.redis())
    deaf = [connect(lab, daemon, LARGE_ANSWER, small_window=True) for _ in range(25)]
    assert {code for sock in deaf for code in codes(sock.recv(15))} == {200, 504}
    assert len(daemon.http.snowflakes(100)) == 100
    assert "the call ran" in daemon.http.get("/v1/ids/uuid4?count=100000").text
    daemon.assert_memory_under(130 * MIB)
    for sock in deaf:
        sock.close()
    wait_for(lambda: daemon.http.get("/v1/ids/uuid4?count=100000").status == 200, timeout=8)


def test_connections_past_the_cap_are_closed(lab):
    daemon = lab.daemon(lab.redis(), {"max_connections": 20})
    socks = [connect(lab, daemon) for _ in range(25)]
    wait_for(lambda: daemon.cuts("http", "max_connections") == 6)
    assert [has_hung_up(sock) for sock in socks] == [False] * 19 + [True] * 6
    socks[0].close()
    wait_for(lambda: daemon.metric("firn_connections", transport="http") == 19)
    assert daemon.client("http").snowflakes()


def test_callers_cannot_take_the_descriptors_that_redis_needs(lab):
    redis = lab.redis()
    daemon = lab.daemon(redis)
    resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, (100, 100))
    socks = [connect(lab, daemon) for _ in range(200)]
    wait_for(lambda: has_hung_up(socks[-1]))
    assert daemon.cuts("http", "descriptors") > 100
    assert daemon.descriptors() <= 70
    redis.restart()
    wait_for(lambda: daemon.http.get("/v1/slots").status == 200)


def test_it_waits_without_spinning_when_no_descriptor_is_left(lab):
    daemon = lab.daemon(lab.redis())
    usual = resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, (3, usual[1]))  # the standard three
    waiting = connect(lab, daemon, ONE_ID)
    daemon.wait_for_log("cannot accept connections")
    before = daemon.cpu_seconds()
    holds_for(2, lambda: daemon.http.snowflakes(), interval=0.2)
    assert daemon.cpu_seconds() - before < 0.2
    resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, usual)
    assert read_answer(waiting)[0] == 200


def test_a_second_daemon_cannot_share_the_port(lab, shared):
    second = lab.daemon(shared.redis, {"http": shared.http_address}, wait=False)
    assert second.wait() != 0
    assert f"{shared.http_address}: Address already in use" in second.log


def test_it_listens_on_a_name(lab):
    port = free_port()
    daemon = lab.daemon(lab.redis(), {"http": f"localhost:{port}"}, wait=False)
    daemon.http_port = port
    sock = wait_for(
        lambda: connect(lab, daemon, b"GET /healthz HTTP/1.0\r\n\r\n"), ignoring=OSError
    )
    assert read_answer(sock) == (200, b"ok\n")
