"""Starting, reloading and stopping."""

import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import RpcError, assert_increasing, holds_for, refused, wait_for
from harness.process import is_alive


def test_a_daemon_waits_for_a_redis_that_is_not_up_yet(lab):
    redis = lab.redis()
    redis.kill()
    daemon = lab.daemon(redis, wait=False)
    status = daemon.wait_status(lambda status: redis.address in status.problem, "the reason")
    assert not status.ready
    assert daemon.http.get("/healthz").status == 200
    with refused("UNAVAILABLE", redis.address):
        daemon.nng.snowflakes()
    redis.start()
    assert daemon.wait_ready().nng.snowflakes()


def test_status_describes_the_daemon(lab):
    settings = {"namespace": "shop", "instance": "pod-7", "slots": "9", "timezone": "Asia/Tokyo"}
    daemon = lab.daemon(lab.redis(), settings | {"log.format": "json"})
    daemon.nng.ids("uuid7", 25)
    status = daemon.status()
    assert (status.ready, status.problem, list(status.slots)) == (True, "", [9])
    assert (status.instance, status.redis_namespace) == ("pod-7", "shop")
    assert status.timezone == "Asia/Tokyo"
    issued = {kind.name: kind.issued for kind in status.kinds}
    assert (issued["uuid7"], issued["time"]) == (25, 0)
    assert {event["instance"] for event in daemon.events()} == {"pod-7"}


@pytest.mark.parametrize("listener", ["listen", "http", "grpc"])
def test_a_port_that_is_taken_stops_the_start_and_is_named(lab, listener):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        value = f"tcp://{address}" if listener == "listen" else address
        log = lab.failed_start(lab.redis(), {listener: value})
    assert address in log and "in use" in log


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["TERM", "INT"])
def test_a_signal_stops_a_daemon_cleanly_before_it_is_ready(lab, number):
    redis = lab.redis()
    redis.pause()
    daemon = lab.daemon(redis, wait=False)
    daemon.wait_status()
    daemon.signal(number)
    assert daemon.wait() == 0


def test_a_reload_disturbs_no_caller(lab):
    daemon = lab.daemon(lab.redis())
    load = lab.load(daemon.nng.snowflakes)
    for _ in range(3):
        daemon.signal(signal.SIGHUP)
        load.advance()
    assert load.errors == []


def test_a_draining_daemon_is_unready_but_serves_callers_that_cannot_fail_over(lab):
    daemon = lab.daemon(lab.redis(), {"drain": "5s"})
    daemon.signal(signal.SIGTERM)
    wait_for(lambda: not daemon.is_ready(), "the drain to begin")
    with refused("UNAVAILABLE", "drain"):
        daemon.nng.snowflakes()
    assert daemon.http.get("/healthz").status == 200
    assert daemon.http.snowflakes()
    assert daemon.wait() == 0


@pytest.mark.threaded
def test_a_call_under_way_is_answered_before_the_daemon_stops(lab, transport):
    redis = lab.redis(durable=True)
    link = lab.proxy(redis)
    daemon = lab.daemon(link, {"redis.timeout": "10s"})
    daemon.nng.call("Counters.Create", name="orders", uncached=True)
    assert daemon.nng.ids("orders") == ["1"]
    under_way = link.delay_reply(1, b"orders")
    with ThreadPoolExecutor() as pool:
        call = pool.submit(daemon.client(transport).ids, "orders")
        assert under_way.wait(20)
        assert daemon.stop() == 0
        assert call.result() == ["2"]


@pytest.mark.threaded
def test_stopping_under_load_gives_each_caller_ids_or_a_plain_refusal(lab):
    daemon = lab.daemon(lab.redis())
    loads = [
        lab.load(lambda kind=kind: daemon.nng.ids(kind, 100, "u"), interval=0.002)
        for kind in ("snowflake", "time", "business", "uuid7")
    ]
    for load in loads:
        load.advance(20)
    assert daemon.stop() == 0
    for load in loads:
        load.close()
        assert len(load.ids) % 100 == 0
        assert {e.status for e in load.errors if isinstance(e, RpcError)} <= {"UNAVAILABLE"}


def test_an_idle_daemon_logs_nothing_and_keeps_its_lease(lab):
    daemon = lab.daemon(lab.redis())
    daemon.wait_fresh()
    log, slots = daemon.log, daemon.status().slots
    holds_for(3, lambda: daemon.log == log, "a quiet log")
    assert daemon.status().slots == slots


def test_dev_mode_keeps_counters_and_order_across_restarts(lab):
    daemon = lab.daemon(args=["--dev", "--data-dir", lab.directory / "a dir with spaces"])
    daemon.nng.call("Counters.Create", name="orders", uncached=True)
    assert daemon.nng.ids("orders", 2) == ["1", "2"]
    ids = daemon.nng.snowflakes(10)
    daemon.restart()
    assert daemon.nng.ids("orders") == ["3"]
    assert_increasing(ids + daemon.nng.snowflakes(10))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["TERM", "KILL"])
def test_dev_mode_never_leaves_its_redis_behind(lab, number):
    daemon = lab.daemon(args=["--dev"])
    (redis,) = daemon.children()
    daemon.signal(number)
    daemon.wait()
    wait_for(lambda: not is_alive(redis), "the private Redis to end")
