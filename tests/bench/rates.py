"""The rates that have a target, each a ratio to a baseline that takes turns with it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import median
from typing import Callable

from harness import assert_unique

from . import calls, drivers, wire
from .findings import Rate
from .stage import LOAD_CORE, SERVER_CORE, pin

INCR = (b"", b"*2\r\n$4\r\nINCR\r\n$7\r\ncounter\r\n")

BASELINES = {
    "atomic": lambda stage, s: drivers.library(None, "atomic", s / 2, warm_up=0.1),
    "redis": lambda stage, s: drivers.raw(stage, "redis", stage.stock_redis.port, INCR, s, 64),
    "redis-piped": lambda stage, s: drivers.raw(
        stage, "redis", stage.stock_redis.port, INCR, s, 16, depth=16
    ),
    "nginx": lambda stage, s: drivers.wrk(f"http://127.0.0.1:{stage.nginx_port}/", s),
    "nng-echo": lambda stage, s: drivers.raw(
        stage, "nng", stage.echo_port, wire.nng(calls.snowflakes(), None), s, 64
    ),
}


@dataclass
class Work:
    """`run(stage, daemon, seconds)` returns a Result. `check(stage, daemon)` is not timed."""

    run: Callable
    check: Callable


def through_library(operation, **options):
    def run(stage, daemon, seconds):
        return drivers.library(daemon, operation, seconds, **options)

    def check(stage, daemon):
        drivers.library(daemon, operation, 0.5, mode="unique", **options | {"threads": 2})

    return Work(run, check)


def over(transport, call, run):
    def check(stage, daemon):
        """Draws from several threads while the timed load runs again beside them."""
        client = daemon.client(transport)
        with ThreadPoolExecutor(5) as pool:
            beside = pool.submit(run, stage, daemon, 1)
            batches = pool.map(lambda _: client.snowflakes(call.items), range(200))
            drawn = [id for batch in batches for id in batch]
            beside.result()
        assert len(drawn) == 200 * call.items
        assert_unique(drawn)

    return Work(run, check)


def over_http(call):
    def run(stage, daemon, seconds):
        return drivers.wrk(daemon.http_url + wire.http_target(call)[0], seconds, call.items)

    return over("http", call, run)


def over_grpc(call):
    return over("grpc", call, lambda stage, daemon, s: drivers.h2load(stage, daemon, call, s))


def over_nng(call):
    return over(
        "nng", call, lambda stage, daemon, s: drivers.load(stage, daemon, "nng", call, s, 64)
    )


def run_guard(stage, daemon, seconds):
    """Redis is the server here, so the daemon shares the load's core."""
    call, redis = calls.guard_batch(), daemon.redis.client
    pin(daemon.redis, SERVER_CORE)
    pin(daemon, LOAD_CORE)
    before = redis.dbsize()
    result = drivers.load(stage, daemon, "nng", call, seconds, 8)
    pin(daemon, SERVER_CORE)
    stored = redis.dbsize() - before
    assert stored == result.operations * call.items // 2, f"only {stored} requests were stored"
    return result


def check_guard(stage, daemon):
    """A batch succeeds as a call whatever becomes of its operations, so look at each."""
    call = calls.guard_batch()
    results = daemon.nng.call(call.method, **call.fields).results
    assert [result.status for result in results] == [0] * call.items, results


def run_replay(stage, daemon, seconds):
    return drivers.h2load(stage, daemon, calls.replay(daemon), seconds)


def check_replay(stage, daemon):
    def lookups(result):
        return daemon.metric("firn_guard_cache_lookups_total", result=result) or 0

    hits = lookups("hit")
    replays = run_replay(stage, daemon, 0.2).operations
    assert lookups("hit") - hits >= replays > 0, "the replays did not come from the cache"


@dataclass
class Row:
    """A daemon takes more slots as demand grows, each 3 s later; `warm_up` is for that."""

    name: str
    title: str
    work: Work
    baseline: str
    target: float
    peer: str
    peer_rate: float
    warm_up: float = 1
    seconds: float = 1
    rounds: int = 11

    def measure(self, stage):
        daemon, baseline = stage.firnd, BASELINES[self.baseline]
        self.work.run(stage, daemon, min(self.warm_up, 6) if stage.brief else self.warm_up)
        seconds, rounds = (1, 3) if stage.brief else (self.seconds, self.rounds)
        pairs = [
            (self.work.run(stage, daemon, seconds).rate, baseline(stage, 1).rate)
            for _ in range(rounds)
        ]
        self.work.check(stage, daemon)
        rate, baseline_rate = map(median, zip(*pairs))
        ratio = median(ours / theirs for ours, theirs in pairs)
        yield Rate(
            *(self.title, rate, self.baseline, baseline_rate, ratio, self.target),
            *(self.peer, self.peer_rate),
        )


SUSTAINED = {"warm_up": 10, "seconds": 5, "rounds": 3}
IN_BULK = {"warm_up": 8, "rounds": 5}

ROWS = [
    Row(
        *("next", "`firn_next`, one thread", through_library("next")),
        *("atomic", 1.6, "CosId's segment chain", 155e6),
        **SUSTAINED,
    ),
    Row(
        *("next-threads", "`firn_next`, two threads", through_library("next", threads=2)),
        *("atomic", 1.6, "CosId's segment chain", 70e6),
        **SUSTAINED,
    ),
    *(
        Row(
            *(f"text-{kind}", f"`firn_next_text`, {kind}", through_library("text", kind=kind)),
            *("atomic", 0.17, "CosId's strings (its claim)", 15.5e6),
            **IN_BULK,
        )
        for kind in ("time", "business", "uuid7")
    ),
    Row(
        *("http-1000", "HTTP, 1,000 IDs a request", over_http(calls.snowflakes(1000))),
        *("redis-piped", 15, "katsubushi", 4.1e6),
        **IN_BULK,
    ),
    Row(
        *("grpc-1000", "gRPC, 1,000 IDs a request", over_grpc(calls.snowflakes(1000))),
        *("redis-piped", 30, "katsubushi", 4.1e6),
        **IN_BULK,
    ),
    Row(
        *("grpc-1", "gRPC, one ID a request", over_grpc(calls.snowflakes())),
        *("redis", 1.35, "katsubushi", 131e3),
    ),
    Row(
        *("http-1", "HTTP, one ID a request", over_http(calls.snowflakes())),
        *("nginx", 0.7, "katsubushi", 82e3),
    ),
    Row(
        *("nng-1", "nng, one ID a request", over_nng(calls.snowflakes())),
        *("nng-echo", 0.9, "Leaf on 4 cores (its claim)", 50e3),
    ),
    Row(
        *("guard", "Request guard, batched operations", Work(run_guard, check_guard)),
        *("redis", 0.6, "a plain Redis guard (published)", 100e3),
    ),
    Row(
        *("replay", "Replay from the cache, over gRPC", Work(run_replay, check_replay)),
        *("redis", 1, "a Redis `GET`", None),
    ),
]
