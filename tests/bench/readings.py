"""Latency, memory, connections and growth, and the guard's costs on a disk and in Redis."""

import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from harness import build, run

from . import calls, drivers, rates
from .findings import Reading
from .stage import cpu_seconds

TRANSPORTS = {"nng": "nng", "grpc": "gRPC", "http": "HTTP"}


def paced_latency(stage):
    """The atomic shows how much of the tail is the machine's interrupts."""

    def once(daemon, operation, warm_up):
        seconds = stage.seconds(2)
        return drivers.library(daemon, operation, seconds, mode="paced", warm_up=warm_up).p9999

    rounds = [(once(stage.firnd, "next", 1), once(None, "atomic", 0.1)) for _ in range(5)]
    ours, floor = map(median, zip(*rounds))
    yield Reading("`firn_next` at 1 million a second, p99.99", ours, "s", 1e-6)
    yield Reading("The atomic at that pace, p99.99", floor, "s")


def latency_beside_bulk(stage):
    """One caller keeps two of the largest requests in flight; the other asks every 1 ms."""
    daemon, bulk, seconds = stage.firnd, calls.snowflakes(100_000), stage.seconds(3)
    for transport, name in TRANSPORTS.items():
        drivers.load(stage, daemon, transport, bulk, 8 if transport == "nng" else 1, 2)
        with ThreadPoolExecutor(1) as pool:
            saturating = pool.submit(drivers.load, stage, daemon, transport, bulk, seconds + 0.3, 2)
            one = drivers.load(
                stage, daemon, transport, calls.snowflakes(), seconds, 1, pause_us=1000
            )
            saturating.result()
        yield Reading(f"One ID beside a bulk caller, {name}, p99", one.p99, "s", 5e-3)


def idle(stage):
    daemon = stage.new_daemon()
    start, used = time.monotonic(), cpu_seconds(daemon)
    time.sleep(stage.seconds(6))
    share = (cpu_seconds(daemon) - used) / (time.monotonic() - start)
    yield Reading("Idle, share of a core", 100 * share, "%", 1)
    yield Reading("Idle, resident memory", daemon.memory_bytes(), "B", 10e6)
    daemon.stop()


def loaded_memory(stage):
    daemon = stage.new_daemon()
    rates.ROWS[0].work.run(stage, daemon, 5)
    for row in rates.ROWS:
        row.work.run(stage, daemon, 1)
    yield Reading("Peak memory under all the loads above", daemon.peak_memory_bytes(), "B", 20e6)
    daemon.stop()


def many_connections(stage):
    """bench_load fails unless every connection is answered while all are open."""
    for transport, name in TRANSPORTS.items():
        daemon = stage.new_daemon()
        result = drivers.load(stage, daemon, transport, calls.snowflakes(), 1, 10_000)
        assert result.operations >= 10_000
        title = f"10,000 busy connections over {name}, peak memory"
        yield Reading(title, daemon.peak_memory_bytes(), "B")
        daemon.stop()


def _growth(what, small, large):
    """Each side is the seconds for a request and the bytes in use."""
    for index, cost in enumerate(("time a request", "memory")):
        worst = max(b[index] / a[index] for a, b in zip(small, large))
        yield Reading(f"Ten times the {what}: {cost}", worst, "x", 10)


def _costs(stage, daemon, call, connections):
    """One pair for each transport."""
    costs = []
    for transport in TRANSPORTS:
        runs = [drivers.load(stage, daemon, transport, call, 0.2, connections) for _ in range(3)]
        costs.append((median(r.seconds / r.operations for r in runs), daemon.peak_memory_bytes()))
    return costs


def growth_with_batch(stage):
    daemon = stage.new_daemon()
    drivers.library(daemon, "next", 8)
    sizes = (_costs(stage, daemon, calls.snowflakes(count), 1) for count in (1000, 10_000))
    yield from _growth("batch (1,000 to 10,000)", *sizes)
    daemon.stop()


def growth_with_connections(stage):
    daemon = stage.new_daemon()
    sizes = (_costs(stage, daemon, calls.snowflakes(), count) for count in (200, 2000))
    yield from _growth("connections (200 to 2,000)", *sizes)
    daemon.stop()


def growth_with_formats(stage):
    def costs(count):
        daemon = stage.new_daemon({f"formats.f{i}": f"F{i}-{{snowflake}}" for i in range(count)})
        found = _costs(stage, daemon, calls.ids(f"f{count - 1}"), 16)
        daemon.stop()
        return found

    yield from _growth("formats (20 to 200)", costs(20), costs(200))


def growth_with_keys(stage):
    daemon = stage.new_daemon()
    redis = daemon.redis.client
    empty = _data_bytes(redis)

    def costs(keys):
        while redis.dbsize() < keys:
            drivers.load(stage, daemon, "nng", calls.guard_batch(1000), 0, 2)
        memory = _data_bytes(redis)
        per_record = (memory - empty) / redis.dbsize()
        result = drivers.load(stage, daemon, "nng", calls.begin(), 0.3, 1)
        return [(result.seconds / result.operations, memory + daemon.memory_bytes())], per_record

    (small, _), (large, per_record) = costs(20_000), costs(200_000)
    yield from _growth("stored keys (20,000 to 200,000)", small, large)
    yield Reading("Redis's memory for a record with a 64-byte response", per_record, "B")
    daemon.stop()


def _data_bytes(redis):
    memory = redis.info("memory")
    return memory["used_memory"] - memory["mem_aof_buffer"] - memory["mem_clients_normal"]


def guard_on_disk(stage):
    kind = run("findmnt", "-no", "FSTYPE", "--target", build.directory()).stdout.split()[-1]
    daemon = stage.new_daemon(redis=stage.durable_redis(build.directory()))
    rate = median(rates.run_guard(stage, daemon, stage.seconds(2)).rate for _ in range(3))
    yield Reading(f"Request guard, batched, with Redis on disk ({kind})", rate, "/s")
    daemon.stop()


READINGS = {
    "latency": paced_latency,
    "bulk": latency_beside_bulk,
    "idle": idle,
    "memory": loaded_memory,
    "connections": many_connections,
    "growth-batch": growth_with_batch,
    "growth-connections": growth_with_connections,
    "growth-formats": growth_with_formats,
    "growth-keys": growth_with_keys,
    "guard-disk": guard_on_disk,
}
