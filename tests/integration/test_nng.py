"""The nng transport: its envelope, its limits, and the traps in nng that it works around."""

import ctypes
import os
import re
import resource
import shutil
import signal
import socket
import struct
from contextlib import suppress
from pathlib import Path

import pytest

from harness import Certificates, NngClient, RpcError, build, free_port, message, refused, run
from harness import wait_for
from harness.connections import is_closed, reset
from harness.nng_client import REQ_GREETING

LARGEST_REQUEST = 1 << 20


def library(daemon):
    """The very nng that the daemon has loaded."""
    path = re.search(r"/\S*libnng\.so\S*", Path(f"/proc/{daemon.pid}/maps").read_text())[0]
    nng = ctypes.CDLL(path)
    nng.nng_version.restype = ctypes.c_char_p
    return nng


def version(daemon):
    return tuple(map(int, library(daemon).nng_version().split(b".")[:2]))


def envelope(method, request=None, **fields):
    body = request.SerializeToString() if request else b""
    return message("Request")(method=method, body=body, **fields).SerializeToString()


def uuids(count):
    return envelope("Ids.NextIds", message("NextIdsRequest")(kind="uuid4", count=count))


def answers(client):
    """Over a new connection."""
    with client:
        return client.status().version


@pytest.fixture
def unready(lab):
    """Starts a daemon without waiting for its lease, for tests that only need it to answer."""

    def start(settings=None, **options):
        daemon = lab.daemon(lab.redis(), settings, wait=False, **options)
        daemon.wait_for_log(r"listening.*nng")
        return daemon

    return start


def test_nngcat_gets_ids_by_following_the_protocol_page(shared):
    page = (build.ROOT / "docs" / "protocol.md").read_text()
    (script,) = [block for block in re.findall(r"```sh\n(.*?)```", page, re.S) if "nngcat" in block]
    script = script.replace("tcp://127.0.0.1:7470", shared.url)
    output = run("sh", "-ec", script, cwd=build.ROOT).stdout
    ids = re.findall(r'^  1: "(.{36})"$', output, re.M)
    assert [shared.nng.decode(id).kind for id in ids] == ["uuid7"] * 3, output


@pytest.mark.parametrize(
    "payload", [b"\xff\xff\xff", b"\x0a\x7fshort", b"GET / HTTP/1.1\r\n\r\n", b"\x0a\x02\xc3\x28"]
)
def test_a_malformed_envelope_is_refused_and_the_connection_goes_on(shared, payload):
    with shared.nng.connect() as sock:
        sock.sendall(shared.nng.frame(payload))
        reply = shared.nng.receive(sock)
        assert reply.status == 3 and re.search("Request|UTF-8", reply.message)
        sock.sendall(shared.nng.frame(envelope("Ids.NextSnowflakes")))
        assert shared.nng.receive(sock).status == 0


@pytest.mark.parametrize("method", ["", ".", "Ids", "Ids.", "NextIds", "Ids.NextIds.x"])
def test_a_method_of_the_wrong_shape_is_unimplemented(shared, method):
    with refused("UNIMPLEMENTED"):
        shared.nng.call_raw(method)


def test_a_request_is_served_up_to_the_limit_and_told_when_past_it(shared):
    def padded(size):
        body = message("Reply")(body=bytes(size - 4)).SerializeToString()  # an unknown field
        assert len(body) == size
        return body

    assert shared.nng.call_raw("Ids.NextSnowflakes", padded(LARGEST_REQUEST))
    for size in (LARGEST_REQUEST + 1, 2 * LARGEST_REQUEST - 100):
        with refused("RESOURCE_EXHAUSTED", str(LARGEST_REQUEST)):
            shared.nng.call_raw("Ids.NextSnowflakes", padded(size))


@pytest.mark.parametrize(
    "frame",
    [struct.pack(">Q", 2 * LARGEST_REQUEST + 1), b"\x7f" + b"\xff" * 7, struct.pack(">QH", 2, 0)],
    ids=["oversized", "huge", "shorter than its request number"],
)
def test_an_impossible_frame_closes_only_its_connection(shared, frame):
    with shared.nng.connect() as sock:
        sock.sendall(frame)
        assert is_closed(sock)
    assert shared.nng.snowflakes()


def test_peers_that_stall_or_speak_another_protocol_hold_nobody_up(lab, shared):
    for opening in (b"", REQ_GREETING[:3], REQ_GREETING + struct.pack(">Q", 1000) + b"\x80"):
        for _ in range(40):
            lab.own(socket.create_connection(("127.0.0.1", shared.port))).sendall(opening)
    with socket.create_connection(("127.0.0.1", shared.port), 20) as sock:
        sock.sendall(b"GET / HT")
        assert is_closed(sock)
    assert answers(shared.client())


@pytest.mark.threaded
def test_calls_that_wait_for_redis_leave_contexts_for_the_others(lab):
    redis = lab.redis(durable=True)
    daemon = lab.daemon(redis, {"redis.timeout": "30s"})
    daemon.nng.call("Daemon.ListSlots")
    redis.pause()
    with daemon.nng.connect() as sock:
        waiting = daemon.nng.frame(envelope("Daemon.ListSlots", timeout_ms=30000))
        sock.sendall(waiting * 600 + daemon.nng.frame(envelope("Ids.NextSnowflakes")))
        first = daemon.nng.receive(sock)
        assert len(message("NextSnowflakesResponse").FromString(first.body).ids) == 1
        redis.resume()
        assert {daemon.nng.receive(sock).status for _ in range(600)} == {0}


def test_large_requests_that_wait_cannot_fill_the_memory(lab):
    daemon = lab.daemon(lab.redis(), {"layout": "js53", "max_slots": 1})  # a batch takes 0.8 s
    request = message("NextIdsRequest")(kind="time", count=100_000, user="x" * 1_000_000)
    frame = daemon.nng.frame(envelope("Ids.NextIds", request, timeout_ms=30000))
    with daemon.nng.connect() as sock:
        for _ in range(160):
            sock.sendall(frame)
        assert any("large requests" in daemon.nng.receive(sock).message for _ in range(160))
    assert daemon.nng.ids("uuid4")
    wait_for(lambda: daemon.nng.ids("uuid4", 1, "x" * 100_000), ignoring=RpcError)
    daemon.kill()


def test_a_client_that_reads_late_gets_errors_in_place_of_replies(lab):
    daemon = lab.daemon(lab.redis())
    with daemon.nng.connect() as sock:
        sock.sendall(daemon.nng.frame(uuids(20_000)) * 200)  # 150 MB of replies
        wait_for(lambda: daemon.metric("firn_requests_total", method="Ids.NextIds") == 200)
        assert daemon.nng.snowflakes()
        daemon.assert_memory_under(80e6)
        assert {daemon.nng.receive(sock).status for _ in range(200)} == {0, 2}


def test_unread_refusals_take_no_room_from_callers_with_a_token(lab):
    token = "a-token-0123456789"
    url = f"ipc://{lab.path('socket')}"  # whose kernel buffers are small
    daemon = lab.daemon(lab.redis(), {"listen": url, "auth.tokens": token}, token=token)
    client = lab.own(NngClient(url))

    def answered(method):
        return daemon.metric("firn_requests_total", method=method)

    for _ in range(5):  # each reply counts as 4 KiB, so about 150 MB
        lab.own(client.connect()).sendall(client.frame(envelope("Daemon.GetStatus")) * 7500)
    wait_for(lambda: answered("Daemon.GetStatus") >= 5 * 7500, "the refusals")

    with client.connect() as sock:
        request = message("NextIdsRequest")(kind="uuid4", count=20_000)
        sock.sendall(client.frame(envelope("Ids.NextIds", request, token=token)) * 8)
        wait_for(lambda: answered("Ids.NextIds") == 8, "the calls")
        assert [client.receive(sock).status for _ in range(8)] == [0] * 8


@pytest.mark.threaded
@pytest.mark.parametrize("scheme", ["tcp", "ipc", "tls+tcp"])
def test_clients_that_leave_in_the_middle_of_messages_are_all_freed(lab, certificates, scheme):
    url = (
        f"ipc://{lab.path('socket')}" if scheme == "ipc" else f"{scheme}://127.0.0.1:{free_port()}"
    )
    daemon = lab.daemon(lab.redis(), {"listen": url}, tls=certificates)
    if scheme == "tls+tcp" and version(daemon) > (1, 5):
        pytest.xfail("nng 1.11 does not notice a TLS connection that ends between two reads")
    client = NngClient(url, certificates.context())
    for turn in range(60):
        with client.connect() as sock:
            if turn % 3:
                sock.sendall(client.frame(envelope("Ids.NextIds")) * 300)
                sock.recv(1)
            else:
                sock.sendall(client.frame(uuids(100_000)))
    wait_for(lambda: daemon.metric("firn_connections", transport="nng") == 0, "all to be freed")


def test_replies_that_stay_unread_close_the_connection_in_the_end(lab):
    daemon = lab.daemon(lab.redis())
    with daemon.nng.connect() as sock:
        sock.sendall(daemon.nng.frame(uuids(100_000)) * 7)  # under 32 MiB
        wait_for(lambda: daemon.nng.snowflakes() and daemon.cuts("nng", "not_reading"), "the cut")
        assert is_closed(sock)


@pytest.mark.threaded
@pytest.mark.parametrize("security", ["plain", "mutual TLS"])
def test_a_peer_that_resets_before_the_greeting_does_not_stop_the_listener(
    unready, certificates, security
):
    tls = {} if security == "plain" else {"tls": certificates, "mutual": True}
    # nng 1.5 never frees the connections that a wedged listener has greeted.
    daemon = unready(env={"LSAN_OPTIONS": "detect_leaks=0"}, **tls)
    daemon.pause()
    with socket.create_connection(("127.0.0.1", daemon.port)) as sock:
        sock.shutdown(socket.SHUT_WR)
        reset(sock)
    daemon.resume()
    if version(daemon) < (1, 6) and not tls:
        daemon.wait_for_log("listening again")
    for _ in range(3):
        wait_for(lambda: answers(daemon.client()), "an answer", ignoring=OSError)


def test_a_listener_that_is_down_makes_the_daemon_unready_until_it_is_back(lab):
    directory = lab.path("sockets")
    directory.mkdir()
    url = f"ipc://{directory}/firn"
    daemon = lab.daemon(lab.redis(), {"listen": url})
    assert lab.own(NngClient(url)).snowflakes()
    shutil.rmtree(directory)
    daemon.wait_for_log("cannot listen again")
    assert "nng" in daemon.http.get("/readyz").text and not daemon.is_ready()
    directory.mkdir()
    daemon.wait_ready()
    assert lab.own(NngClient(url)).snowflakes()


def test_a_second_daemon_leaves_an_ipc_path_alone_until_the_first_has_died(lab, unready):
    url = f"ipc://{lab.path('socket')}"
    first = unready({"listen": url})
    assert "another daemon listens there" in lab.failed_start(first.redis, {"listen": url})
    assert answers(NngClient(url)) and "listening again" not in first.log
    first.kill()
    unready({"listen": url})
    wait_for(lambda: answers(NngClient(url)), "the second daemon", ignoring=OSError)


def test_a_file_at_an_ipc_path_is_not_deleted(lab):
    path = lab.path("precious")
    path.write_text("kept")
    assert "not a socket" in lab.failed_start(lab.redis(), {"listen": f"ipc://{path}"})
    assert path.read_text() == "kept"


@pytest.mark.parametrize(
    "url, cause",
    [
        ("tcp://*:{port}", "auth.anonymous"),
        ("ws://127.0.0.1:{port}", "tcp://"),
        ("tcp://127.0.0.1", "PORT"),
        ("tls+tcp://127.0.0.1:{port}", "(?i)tls.cert_file|no TLS"),
    ],
)
def test_an_address_that_cannot_be_served_is_refused_with_the_cause(lab, url, cause):
    assert re.search(cause, lab.failed_start(lab.redis(), {"listen": url.format(port=free_port())}))


def test_it_serves_several_addresses_at_once(lab, unready):
    urls = [f"tcp://127.0.0.1:{free_port()}", f"ipc://{lab.path('socket')}"]
    unready({"listen": urls})
    for url in urls:
        wait_for(lambda: answers(NngClient(url)), url, ignoring=OSError)


def test_connections_past_the_cap_are_closed_and_the_rest_are_served(lab, unready):
    daemon = unready({"max_connections": 8})
    held = [lab.own(daemon.nng.connect()) for _ in range(12)]
    served = 0
    for sock in held:
        with suppress(OSError):
            sock.sendall(daemon.nng.frame(envelope("Daemon.GetStatus")))
            served += daemon.nng.receive(sock).status == 0
    assert served in (7, 8)  # the daemon's own check may have held a place
    assert daemon.cuts("nng", "max_connections") >= 4
    for sock in held:
        sock.close()
    wait_for(lambda: answers(daemon.client()), "a free place", ignoring=OSError)


def test_running_out_of_descriptors_keeps_open_connections_and_passes(lab, unready):
    daemon = unready()
    assert daemon.status().version
    limit = daemon.descriptors() + 60
    resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, (limit, limit))
    flood = [lab.own(socket.create_connection(("127.0.0.1", daemon.port))) for _ in range(100)]
    wait_for(lambda: daemon.descriptors() >= limit - 1, "the descriptors to run out")
    assert daemon.status().version
    for sock in flood:
        with suppress(OSError):
            sock.sendall(REQ_GREETING)
    wait_for(lambda: daemon.descriptors() < limit - 20, "descriptors to be set aside again")
    assert daemon.status().version
    for sock in flood:
        sock.close()
    wait_for(lambda: answers(daemon.client()), "a new connection", ignoring=OSError)


def test_threads_do_not_follow_the_number_of_cores(shared):
    if version(shared) < (1, 7):
        pytest.skip("this nng cannot be told how many threads to start")
    names = [(t / "comm").read_text() for t in Path(f"/proc/{shared.pid}/task").iterdir()]
    assert 0 < names.count("nng:task\n") <= min(4, 2 * os.cpu_count())
    assert names.count("nng:aio:expire\n") == names.count("nng:resolver\n") == 1


@pytest.mark.threaded
def test_a_new_certificate_is_served_without_dropping_connections(lab, unready):
    authority = Certificates(lab.path("certificates"))
    daemon = unready(tls=authority)

    def served_name():
        with daemon.nng.connect() as sock:
            return sock.getpeercert()["subject"][0][0][1]

    with daemon.nng.connect() as earlier:
        daemon.wait_status()
        for source, target in zip(authority.issue("renewed"), authority.server):
            shutil.copy(source, target)
        daemon.signal(signal.SIGHUP)
        wait_for(lambda: served_name() == "renewed", "the new certificate")

        authority.server.cert.write_text("not a certificate")
        daemon.signal(signal.SIGHUP)
        daemon.wait_for_log("must hold PEM")
        assert [served_name() for _ in range(3)] == ["renewed"] * 3
        earlier.sendall(daemon.nng.frame(envelope("Daemon.GetStatus")))
        assert daemon.nng.receive(earlier).status == 0
