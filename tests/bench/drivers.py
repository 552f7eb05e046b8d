"""The load generators. Each runs once, on the load's core, and returns a Result."""

import json
import re
from dataclasses import dataclass

from harness import build, run, wait_for

from . import calls, wire
from .stage import ALL_CORES, LOAD_CORE

# Closing more connections than this takes the daemon long enough to slow the next measurement.
CROWD = 150


@dataclass
class Result:
    """Latencies are in seconds."""

    operations: int
    seconds: float
    p99: float = None
    p9999: float = None
    items: int = 1

    @property
    def rate(self):
        """Items a second."""
        return self.operations * self.items / self.seconds


def _run(*command, cores=LOAD_CORE, **options):
    pinned = ("taskset", "--cpu-list", ",".join(map(str, cores)), *command)
    return run(*pinned, timeout=300, errors="replace", **options).stdout


def raw(stage, protocol, port, encoded, seconds, connections, depth=1, pause_us=0, tls=False):
    """`encoded` is the opening and the request."""
    files = [stage.file(part) for part in encoded]
    shape = ("tls" if tls else "plain", connections, depth, seconds, pause_us)
    output = _run(build.program("bench_load"), protocol, port, *shape, *files)
    for file in files:
        file.unlink()
    return Result(**json.loads(output))


def load(stage, daemon, transport, call, seconds, connections, **options):
    port = {"nng": daemon.port, "grpc": daemon.grpc_port, "http": daemon.http_port}[transport]
    encoded = wire.ENCODERS[transport](call, daemon.token)
    tls = daemon.url.startswith("tls")
    result = raw(stage, transport, port, encoded, seconds, connections, tls=tls, **options)
    result.items = call.items
    if connections > CROWD:
        wait_for(lambda: daemon.descriptors() < CROWD, "the daemon to close its connections")
    return result


def wrk(url, seconds, items=1):
    output = _run("wrk", "-t1", "-c64", f"-d{max(1, round(seconds))}s", url)
    assert "Non-2xx" not in output and "Socket errors" not in output, output
    requests = int(re.search(r"(\d+) requests in", output)[1])
    return Result(
        requests, requests / float(re.search(r"Requests/sec: +(\S+)", output)[1]), items=items
    )


def _failures(daemon):
    """Calls that a load generator left unfinished as it stopped are none."""
    labels = ({}, {"status": "OK"}, {"status": "CANCELLED"})
    total, *harmless = (daemon.metric("firn_requests_total", **each) or 0 for each in labels)
    return total - sum(harmless)


def h2load(stage, daemon, call, seconds):
    """h2load cannot see gRPC's status, so the daemon's metrics must show that none failed."""
    before = _failures(daemon)
    output = _run(
        *("h2load", "-c16", "-m16", f"-D{round(seconds * 1000)}ms"),
        *("-H", "content-type: application/grpc", "-H", "te: trailers"),
        *("-d", stage.file(wire.grpc_body(call))),
        f"http://{daemon.grpc_address}{wire.grpc_path(call)}",
    )
    assert _failures(daemon) == before and " 0 failed, 0 errored" in output, output
    return Result(int(re.search(r"(\d+) succeeded", output)[1]), seconds, items=call.items)


def client_environment(daemon):
    env = {"FIRN_SERVER": daemon.url}
    env |= {"FIRN_TOKEN": daemon.token} if daemon.token else {}
    return env | ({"FIRN_CA_FILE": daemon.ca, "FIRN_SERVER_NAME": "localhost"} if daemon.ca else {})


def library(
    daemon,
    operation,
    seconds,
    kind="",
    user=calls.USER,
    batch=1,
    threads=1,
    warm_up=0.5,
    mode="rate",
):
    """It has every core, as a program has: libfirn brings threads of its own."""
    arguments = (mode, operation, kind, user, batch, threads, warm_up, seconds)
    env = client_environment(daemon) if daemon else {}
    output = _run(build.program("bench_library"), *arguments, cores=ALL_CORES, env=env)
    return Result(**json.loads(output), items=batch)
