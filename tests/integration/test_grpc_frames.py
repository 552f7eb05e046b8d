"""The gRPC transport frame by frame: odd but legal clients, broken ones, and slow ones."""

import random
import resource
import signal
import socket
import struct
from contextlib import suppress
from urllib.parse import unquote

import pytest

from harness import http2, message, wait_for
from harness.connections import is_closed
from harness.http2 import DATA, END_STREAM, GOAWAY, HEADERS, PING, RST_STREAM, frame, grpc_message

SNOWFLAKES, IDS = "/firn.v1.Ids/NextSnowflakes", "/firn.v1.Ids/NextIds"
SLOTS = "/firn.v1.Daemon/ListSlots"
WATCH = "/grpc.health.v1.Health/Watch"
REFLECT = "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo"
EMPTY = grpc_message(b"")
BULK = b"\0\0\0\0\x0b\x0a\x05uuid4\x10\xa0\x8d\x06"  # 100,000 UUIDs: 3.8 MB
NO_ERROR, PROTOCOL_ERROR, FRAME_SIZE_ERROR, CANCEL, COMPRESSION_ERROR = 0, 1, 6, 8, 9
REFUSED_STREAM = 7


@pytest.fixture
def connection(lab, shared):
    return lab.own(http2.Connection(shared.grpc_port))


def status_of(connection, stream):
    fields, _ = connection.response(stream)
    return int(fields["grpc-status"]), unquote(fields.get("grpc-message", ""))


def is_served(connection):
    return status_of(connection, connection.request(SNOWFLAKES, EMPTY))[0] == 0


def test_a_message_may_be_split_across_frames_in_any_way(connection):
    stream = connection.open(SNOWFLAKES)
    for byte in grpc_message(b"\x08\x03"):
        connection.send(frame(DATA, 0, stream, bytes([byte])) + frame(DATA, 0, stream))
    connection.send(frame(DATA, END_STREAM, stream))
    fields, data = connection.response(stream)
    assert fields == {":status": "200", "content-type": "application/grpc", "grpc-status": "0"}
    assert len(message("NextSnowflakesResponse").FromString(data[5:]).ids) == 3


def test_an_unknown_method_is_answered_at_its_headers_and_its_stream_is_ended(connection):
    stream = connection.open("/firn.v1.Ids/Nothing")
    assert status_of(connection, stream)[0] == 12
    assert connection.expect(RST_STREAM).payload == struct.pack(">I", NO_ERROR)


@pytest.mark.parametrize(
    "data, changes, status, cause",
    [
        (b"", {}, 12, "one request message"),
        (EMPTY * 2, {}, 12, "one request message"),
        (EMPTY[:3], {}, 13, "middle of a message"),
        (grpc_message(b"\x08\x03")[:-1], {}, 13, "middle of a message"),
        (b"\0\xff\xff\xff\xff", {}, 8, "4294967295 bytes"),
        (grpc_message(b"\xff"), {}, 3, "NextSnowflakesRequest"),
        (EMPTY, {"grpc_timeout": "soon"}, 3, "grpc-timeout"),
        (EMPTY, {"content_type": "application/grpc-web"}, 3, "content-type"),
        (EMPTY, {"content_type": "application/grpc+json"}, 3, "content-type"),
        (EMPTY, {":method": "PUT"}, 3, "POST"),
    ],
)
def test_a_bad_request_is_told_why_and_the_connection_goes_on(
    connection, data, changes, status, cause
):
    found, text = status_of(connection, connection.request(SNOWFLAKES, data, **changes))
    assert found == status and cause in text
    assert is_served(connection)


def test_a_request_that_is_not_grpc_gets_an_http_error(connection):
    for changes, status in (({":method": "GET"}, "405"), ({"content_type": "text/plain"}, "415")):
        assert connection.response(connection.open("/", **changes))[0][":status"] == status


@pytest.mark.parametrize(
    "broken, code",
    [
        (frame(DATA, 0, 0, b"x"), PROTOCOL_ERROR),
        (frame(HEADERS, http2.END_HEADERS, 1, b"\xff" * 9), COMPRESSION_ERROR),
        (frame(PING, 0, 0, b"short"), FRAME_SIZE_ERROR),
        (frame(HEADERS, 0, 1, bytes(20000)), FRAME_SIZE_ERROR),
    ],
    ids=["data without a stream", "bad header block", "short ping", "oversized frame"],
)
def test_broken_http2_ends_only_its_connection(shared, connection, broken, code):
    connection.send(broken)
    assert connection.expect(GOAWAY).payload[4:8] == struct.pack(">I", code)
    assert is_closed(connection.sock)
    assert shared.grpc.snowflakes()


def test_http1_on_the_grpc_port_is_closed_and_counted(shared):
    before = shared.cuts("grpc", "malformed")
    with socket.create_connection(("127.0.0.1", shared.grpc_port), 20) as sock:
        sock.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert is_closed(sock)
    assert shared.cuts("grpc", "malformed") == before + 1


@pytest.mark.parametrize("seed", range(3))
def test_random_frames_leave_the_daemon_serving(shared, seed):
    chance = random.Random(seed)
    paths = (SNOWFLAKES, SLOTS, WATCH, "/nothing", REFLECT)
    for _ in range(60):
        connection = http2.Connection(shared.grpc_port, window=chance.choice((0, 7, 65535)))
        with suppress(OSError):
            streams = [connection.open(chance.choice(paths)) for _ in range(4)]
            for _ in range(12):
                type, payload = chance.choice(
                    (
                        *[(DATA, EMPTY)] * 4,
                        (DATA, chance.randbytes(chance.randrange(9))),
                        (RST_STREAM, struct.pack(">I", CANCEL)),
                        (http2.WINDOW_UPDATE, struct.pack(">I", chance.randrange(1, 9))),
                    )
                )
                connection.send(frame(type, chance.randrange(2), chance.choice(streams), payload))
            connection.send(frame(chance.randrange(12), 0, 0, chance.randbytes(8)))
            connection.read()
        connection.close()
    assert shared.grpc.snowflakes()


def test_streams_past_the_limit_end_the_connection(connection):
    with suppress(OSError):
        for _ in range(129):
            connection.open(SNOWFLAKES)
    assert connection.expect(GOAWAY).payload[:8] == struct.pack(">II", 2 * 128 - 1, PROTOCOL_ERROR)


def test_a_request_that_never_ends_meets_its_deadline(connection):
    stream = connection.open(SNOWFLAKES, grpc_timeout="50m")
    connection.send(frame(DATA, 0, stream, EMPTY[:2]))
    status, text = status_of(connection, stream)
    assert status == 4 and "arrived" in text


def test_calls_that_wait_meet_their_deadline_and_outlive_their_clients(lab):
    redis = lab.redis()
    daemon = lab.daemon(redis, {"redis.timeout": "30s"})
    staying, leaving = (lab.own(http2.Connection(daemon.grpc_port)) for _ in range(2))
    assert status_of(staying, staying.request(SLOTS, EMPTY))[0] == 0
    redis.pause()
    reset = staying.request(SLOTS, EMPTY, grpc_timeout="30S")
    leaving.request(SLOTS, EMPTY, grpc_timeout="30S")
    assert is_served(staying) and is_served(leaving)
    staying.send(frame(RST_STREAM, 0, reset, struct.pack(">I", CANCEL)))
    leaving.close()
    assert is_served(staying)
    redis.resume()
    labels = {"transport": "grpc", "method": "Daemon.ListSlots", "status": "OK"}
    wait_for(lambda: daemon.metric("firn_requests_total", **labels) == 3, "both calls to end")
    redis.pause()
    assert status_of(staying, staying.request(SLOTS, EMPTY, grpc_timeout="100m"))[0] in (2, 4)
    redis.resume()


def test_slow_and_non_reading_clients_are_closed_while_others_are_served(lab):
    daemon = lab.daemon(lab.redis())
    silent = lab.own(socket.create_connection(("127.0.0.1", daemon.grpc_port), 60))
    no_window = lab.own(http2.Connection(daemon.grpc_port, window=0))
    deaf = lab.own(http2.Connection(daemon.grpc_port))
    idle = lab.own(http2.Connection(daemon.grpc_port))
    for _ in range(128):  # 490 MB of replies for each
        no_window.request(IDS, BULK, grpc_timeout="30S")
        deaf.request(IDS, BULK, grpc_timeout="30S")

    def all_cut():
        assert daemon.grpc.snowflakes()
        daemon.assert_memory_under(60e6)
        return (daemon.cuts("grpc", "not_reading"), daemon.cuts("grpc", "slow")) == (2, 1)

    wait_for(all_cut, "three connections to be closed", 60, interval=0.3)
    assert is_closed(silent) and is_closed(no_window.sock) and is_closed(deaf.sock)
    assert is_served(idle)


def test_unfinished_requests_cannot_fill_the_memory(connection):
    start = b"\0" + struct.pack(">I", 1 << 20) + bytes(http2.FRAME_BYTES - 5)
    for _ in range(34):
        stream = connection.open(SNOWFLAKES, grpc_timeout="30S")
        more = frame(DATA, 0, stream, bytes(http2.FRAME_BYTES))
        connection.send(frame(DATA, 0, stream, start) + more * 62)
    refusal = connection.expect(HEADERS)
    assert refusal.payload["grpc-status"] == "8" and refusal.stream > 60


def test_streams_without_a_token_are_bounded_and_take_no_room_from_callers_with_one(lab):
    token = "a-token-0123456789"
    daemon = lab.daemon(lab.redis(), {"auth.tokens": token}, token=token)
    for _ in range(64):  # 123 MB of metadata, in streams that count as 34 MB without it
        connection = lab.own(http2.Connection(daemon.grpc_port))
        for _ in range(128):
            connection.request(WATCH, EMPTY, x_request_id="x" * 15000)
    assert connection.expect(RST_STREAM).payload == struct.pack(">I", REFUSED_STREAM)
    assert len(daemon.grpc.snowflakes(100_000)) == 100_000


@pytest.mark.parametrize("path", [WATCH, REFLECT])
def test_the_standard_services_refuse_a_string_that_is_not_utf8(connection, path):
    status, text = status_of(connection, connection.request(path, grpc_message(b"\x0a\x01\xff")))
    assert status == 3 and "UTF-8" in text


def test_a_drain_warns_first_and_answers_what_was_on_its_way(lab):
    daemon = lab.daemon(lab.redis(), {"drain": "3s"})
    connection = lab.own(http2.Connection(daemon.grpc_port))
    assert is_served(connection)
    daemon.signal(signal.SIGTERM)
    assert connection.expect(GOAWAY).payload == struct.pack(">II", 2**31 - 1, NO_ERROR)
    ping = connection.expect(PING)
    assert is_served(connection)
    connection.send(frame(PING, http2.ACK, 0, ping.payload))
    assert connection.expect(GOAWAY).payload == struct.pack(">II", 3, NO_ERROR)
    assert is_closed(connection.sock)
    assert daemon.wait() == 0


@pytest.mark.parametrize("limit", ["max_connections", "descriptors"])
def test_connections_past_a_limit_are_closed_and_the_rest_are_served(lab, limit):
    daemon = lab.daemon(lab.redis(), {"max_connections": 20} if limit == "max_connections" else {})
    first = lab.own(http2.Connection(daemon.grpc_port))
    if limit == "descriptors":
        resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, (daemon.descriptors() + 50,) * 2)
    flood = [
        lab.own(socket.create_connection(("127.0.0.1", daemon.grpc_port), 20)) for _ in range(100)
    ]
    assert is_closed(flood[-1]) and is_served(first)
    for sock in flood:
        sock.close()
    wait_for(lambda: is_served(lab.own(http2.Connection(daemon.grpc_port))), ignoring=OSError)
    assert daemon.cuts("grpc", limit) >= 70
