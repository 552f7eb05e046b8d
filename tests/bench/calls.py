"""The calls that the benchmarks make."""

from dataclasses import dataclass, field

from harness.messages import signature

# bench_load turns this into a number that no other request has.
FRESH = "@" * 16
USER = "USER123"
SCOPE = "payments"
POLICY = "api"
MACHINE = "order"

# What buckets and state machines need to exist at all. Everything else keeps its default.
SETTINGS = {
    f"buckets.{POLICY}.capacity": 1000,
    f"buckets.{POLICY}.refill": 1000,
    f"machines.{MACHINE}.initial": "created",
    f"machines.{MACHINE}.transitions": "created -> paid",
}


@dataclass(frozen=True)
class Call:
    """`items` is how many IDs or operations one call is worth."""

    method: str
    fields: dict = field(default_factory=dict)
    items: int = 1

    def message(self):
        return signature(self.method)[0](**self.fields)


def snowflakes(count=1):
    return Call("Ids.NextSnowflakes", {"count": count}, count)


def ids(kind, count=1, user=""):
    return Call("Ids.NextIds", {"kind": kind, "count": count, "user": user}, count)


def begin(request_id=FRESH):
    return Call("Requests.Begin", {"scope": SCOPE, "request_id": request_id, "fingerprint": "f"})


def guard_batch(operations=100):
    """Begins new requests and completes each with a 64-byte response."""
    begins, completes = [], []
    for i in range(operations // 2):
        request = {"scope": SCOPE, "request_id": f"{FRESH}-{i:019}", "owner": "o" * 32}
        begins.append({"begin": request | {"fingerprint": "f" * 32}})
        completes.append({"complete": request | {"response": b"r" * 64}})
    return Call("Requests.Batch", {"operations": begins + completes}, operations)


def replay(daemon):
    """Completes a request, and returns the Begin that replays it."""
    call = begin("replayed")
    claim = daemon.nng.call(call.method, **call.fields)
    if claim.outcome == "acquired":
        request = {"scope": SCOPE, "request_id": "replayed", "owner": claim.owner}
        daemon.nng.call("Requests.Complete", response=b"r" * 64, **request)
    assert daemon.nng.call(call.method, **call.fields).outcome == "replay"
    return call


def take():
    return Call("Buckets.Take", {"policy": POLICY, "key": FRESH})


def create_state():
    return Call("States.Create", {"machine": MACHINE, "id": FRESH})
