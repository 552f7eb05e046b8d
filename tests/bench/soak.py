"""A long mixed load, under which the daemon's memory and descriptors must stay flat."""

import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

from . import calls, drivers
from .findings import figure

STEP_SECONDS = 1
LOADS_AT_ONCE = 3
SLACK_BYTES, SLACK_DESCRIPTORS = 1 << 20, 2

# Records expire soon, so that Redis reaches its steady size too.
SETTINGS = {
    "guard.claim": "10s",
    "guard.retention": "20s",
    f"machines.{calls.MACHINE}.retention": "20s",
}


def _loads(stage, daemon):
    """Each opens its own connections, so they come and go all the time."""
    daemon.nng.call("Counters.Create", name="orders")
    mix = [
        *(calls.snowflakes(count) for count in (1, 1000, 100_000)),
        *(
            calls.ids(kind, 100, calls.USER)
            for kind in ("time", "business", "uuid7", "uuid4", "orders")
        ),
        calls.Call("Ids.Decode", {"id": daemon.nng.ids("time")[0]}),
        *(calls.begin(), calls.guard_batch(), calls.take(), calls.create_state()),
    ]
    loads = [
        partial(
            drivers.load,
            stage,
            daemon,
            transport,
            call,
            STEP_SECONDS,
            2 if call.items > 1000 else 32,
        )
        for call in mix
        for transport in ("nng", "grpc", "http")
    ]
    return loads + [
        partial(drivers.library, daemon, operation, STEP_SECONDS, kind, warm_up=0)
        for operation, kind in (("next", ""), ("text", "business"), ("begin", calls.SCOPE))
    ]


def soak(stage, minutes):
    """Compares the last quarter of the run with the second, by when the caches have filled."""
    daemon = stage.new_daemon(SETTINGS, token=True)
    loads, order = _loads(stage, daemon), random.Random(1)
    samples, calls_made, start = [], 0, time.monotonic()
    with ThreadPoolExecutor(LOADS_AT_ONCE) as pool:
        while len(samples) < 4 or time.monotonic() - start < minutes * 60:
            results = pool.map(lambda load: load(), order.sample(loads, LOADS_AT_ONCE))
            calls_made += sum(result.operations for result in results)
            daemon.signal(signal.SIGHUP)
            assert daemon.metric("firn_ready") == 1
            samples.append((daemon.memory_bytes(), daemon.descriptors()))
            if len(samples) % 30 == 0:
                memory, descriptors = samples[-1]
                elapsed = f"{time.monotonic() - start:4.0f} s"
                print(elapsed, figure(memory, "B"), f"{descriptors} descriptors", flush=True)

    quarter = len(samples) // 4
    early, late = (
        list(zip(*part)) for part in (samples[quarter : 2 * quarter], samples[-quarter:])
    )
    memory = median(early[0]), median(late[0])
    descriptors = min(early[1]), min(late[1])
    flat = memory[1] <= memory[0] * 1.05 + SLACK_BYTES
    flat &= descriptors[1] <= descriptors[0] + SLACK_DESCRIPTORS
    print(f"{calls_made:,} calls in {(time.monotonic() - start) / 60:.1f} minutes, and none failed")
    print(f"memory: {figure(memory[0], 'B')}, then {figure(memory[1], 'B')}")
    print(f"descriptors: {descriptors[0]}, then {descriptors[1]}")
    print("flat" if flat else "NOT FLAT")
    return flat
