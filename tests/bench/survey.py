"""Times every feature through every interface, briefly, and ranks the gaps.

A case's gap is its time for a request over the best that any transport took for the same work.
`growth` is its time for an item over the best with a smaller batch or fewer connections.
"""

import subprocess
import time
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import count as counting
from typing import Callable

from harness import build
from harness.process import environment

from . import calls, drivers
from .findings import figure

SECONDS = 0.12
TRANSPORTS = ("nng", "grpc", "http")
SECURITY = {"plain": {}, "token": {"token": True}, "tls+token": {"token": True, "tls": True}}
CONNECTIONS = 4
LONG_USER = "数据中心-" * 9 + "x" * 11  # 128 bytes
SETTINGS = {"formats.invoice": "INV-{user}-{snowflake}-{rand:6}"}

_serial = counting()


@dataclass
class Feature:
    """`library(size)` gives drivers.library's arguments, and `cli(size)` the command's."""

    name: str
    sizes: tuple
    call: Callable
    library: Callable = None
    cli: Callable = None


@dataclass
class Case:
    feature: str
    size: int
    interface: str
    security: str
    connections: int
    seconds: float = None
    failure: str = None

    @property
    def name(self):
        return f"{self.feature}/{self.size}/{self.interface}/{self.security}/{self.connections}"


def _kind(name, kind, user="", most=100_000):
    return Feature(
        name,
        (1, 37, 2900, most),
        lambda size: calls.ids(kind, size, user),
        lambda size: {"operation": "text-many", "kind": kind, "user": user, "batch": size},
        lambda size: ["next", kind, "-n", size, *(["--user", user] if user else [])],
    )


def _features(daemon):
    for name, uncached in (("orders", False), ("strict", True)):
        daemon.nng.call("Counters.Create", name=name, uncached=uncached, template="ORDER_{seq}")
    sample = daemon.nng.ids("time")[0]
    replay = calls.replay(daemon)
    return [
        Feature(
            *("snowflake", (1, 37, 2900, 100_000), calls.snowflakes),
            lambda size: {"operation": "many", "batch": size},
            lambda size: ["next", "-n", size],
        ),
        *(_kind(kind, kind) for kind in ("time", "uuid7", "uuid4")),
        _kind("business", "business", calls.USER),
        _kind("business-long-user", "business", LONG_USER, most=24_000),
        _kind("template-long-user", "invoice", LONG_USER, most=24_000),
        _kind("counter", "orders"),
        _kind("counter-uncached", "strict"),
        Feature(
            *("decode", (1,), lambda _: calls.Call("Ids.Decode", {"id": sample})),
            cli=lambda _: ["decode", sample],
        ),
        Feature(
            *("guard-begin", (1,), lambda _: calls.begin()),
            lambda _: {"operation": "begin", "kind": calls.SCOPE},
            lambda _: ["once", "--scope", calls.SCOPE, "--id", next(_serial), "--", "true"],
        ),
        Feature("guard-batch", (2, 38, 1000), calls.guard_batch),
        Feature("guard-replay", (1,), lambda _: replay),
        Feature(
            *("bucket", (1,), lambda _: calls.take()),
            lambda _: {"operation": "take", "kind": calls.POLICY},
            lambda _: ["bucket", "take", calls.POLICY, next(_serial)],
        ),
        Feature(
            *("state", (1,), lambda _: calls.create_state()),
            lambda _: {"operation": "create", "kind": calls.MACHINE},
            lambda _: ["state", "create", calls.MACHINE, next(_serial)],
        ),
    ]


def _cases(feature, security):
    others = [name for name in ("library", "cli") if getattr(feature, name)]
    # A token costs the same whatever the call, so it is timed alone for one feature only.
    if security != "token" or feature.name == "snowflake":
        for size in feature.sizes:
            yield from (Case(feature.name, size, t, security, CONNECTIONS) for t in TRANSPORTS)
            yield from (Case(feature.name, size, other, security, 1) for other in others)
    if feature.name in ("snowflake", "guard-begin"):
        for connections in (1, 23, 300) if "tls" in security else (1, 23, 700, 9000):
            yield from (Case(feature.name, 1, t, security, connections) for t in TRANSPORTS)


def _command_seconds(daemon, arguments):
    """The best of three runs."""
    env, times = environment(drivers.client_environment(daemon)), []
    for _ in range(3):
        command = [build.program("firn"), *map(str, arguments())]
        start = time.perf_counter()
        done = subprocess.run(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        times.append(time.perf_counter() - start)
        assert done.returncode == 0, done.stderr.decode()
    return min(times)


def _time(stage, daemon, feature, case):
    if case.interface == "cli":
        return _command_seconds(daemon, lambda: feature.cli(case.size))
    if case.interface == "library":
        result = drivers.library(daemon, seconds=SECONDS, warm_up=0.1, **feature.library(case.size))
    else:
        call = feature.call(case.size)
        result = drivers.load(stage, daemon, case.interface, call, SECONDS, case.connections)
    return result.seconds / result.operations


def _survey(stage, security, patterns):
    daemon = stage.new_daemon(SETTINGS, **SECURITY[security])
    chosen = [
        (feature, case)
        for feature in _features(daemon)
        for case in _cases(feature, security)
        if any(fnmatch(case.name, pattern) for pattern in patterns)
    ]
    if any(case.size > 1000 for _, case in chosen):
        # It takes the slots that the largest batches need, and holds them through the survey.
        drivers.library(daemon, "next", 8)
    for feature, case in chosen:
        try:
            case.seconds = _time(stage, daemon, feature, case)
        except AssertionError as error:
            case.failure = ascii(str(error).strip().splitlines()[-1][-300:])
        print(case.name, case.failure or figure(case.seconds, "s"), flush=True)
    start_seconds = _command_seconds(daemon, lambda: ["--version"])
    daemon.stop()
    return [case for _, case in chosen], start_seconds


def _gap(case, cases, start_seconds):
    """The command is not blamed for starting a process."""
    connections = (case.connections,) if case.interface in TRANSPORTS else (1, CONNECTIONS)
    rivals = [
        other.seconds
        for other in cases
        if (other.feature, other.size) == (case.feature, case.size)
        and other.interface in TRANSPORTS
        and other.connections in connections
    ]
    best = min(rivals, default=case.seconds)
    return case.seconds / (best + (start_seconds if case.interface == "cli" else 0))


def _growth(case, cases):
    smaller = [
        other.seconds / other.size
        for other in cases
        if (other.feature, other.interface, other.security)
        == (case.feature, case.interface, case.security)
        and other is not case
        and other.size <= case.size
        and other.connections <= case.connections
    ]
    return f"{case.seconds / case.size / min(smaller):.2f}" if smaller else ""


def survey(stage, patterns):
    """Returns whether every case ran."""
    everything = []
    for security in SECURITY:
        cases, start_seconds = _survey(stage, security, patterns or ["*"])
        everything += cases
    timed = [case for case in everything if not case.failure]
    gaps = {case.name: _gap(case, timed, start_seconds) for case in timed}
    layout = "{:<52}{:>11}{:>11}{:>8}{:>8}"
    headings = ("feature/size/interface/security/connections", "a request", "an item", "gap")
    print("\n" + layout.format(*headings, "growth"))
    for case in sorted(timed, key=lambda case: -gaps[case.name]):
        times = figure(case.seconds, "s"), figure(case.seconds / case.size, "s")
        print(layout.format(case.name, *times, f"{gaps[case.name]:.1f}", _growth(case, timed)))
    for case in everything:
        if case.failure:
            print("FAILED", case.name, case.failure)
    return len(timed) == len(everything) > 0
