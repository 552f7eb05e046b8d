"""Settings and shorthand for tests of the request guard, the buckets and the state machines."""

from .ids import fresh
from .messages import RpcError
from .waiting import wait_for

HOUR_MS = 3_600_000
DAY_MS = 24 * HOUR_MS
LARGEST_RESPONSE = 256 << 10

# Redis's timeout is long so that a loaded machine does not look like an outage.
CONFIG = """
redis = { timeout = "10s"; };
guard = {
    signing_keys = ["0123456789abcdef0123456789abcdef"];
    scopes = {
        brief = { claim = "2h"; retention = "1s"; };
        signed = { signed_ids = true; };
        sealed = { signed_ids = true; };
    };
};
buckets = {
    slow = { capacity = 10; refill = 1; period = "1d"; };
    yearly = { quota = 10; period = "366d"; };
    quick = { capacity = 2; refill = 10; period = "1s"; };
};
machines = {
    order = {
        initial = "created";
        transitions = ["created -> paid", "created -> cancelled", "paid -> shipped"];
    };
    door = { initial = "shut"; transitions = ["shut -> open", "open -> shut"]; };
    spark = { initial = "lit"; transitions = ["lit -> out"]; retention = "50ms"; };
};
"""


class Request:
    """One guarded request. Each method takes more fields, and `via`, another client."""

    def __init__(self, client, scope="payments", id=None):
        self.client = client
        self.names = {"scope": scope, "request_id": fresh() if id is None else id}
        self.key = f"firn:default:guard:{scope}:{self.names['request_id']}"

    def call(self, method, via=None, **fields):
        return (via or self.client).call(f"Requests.{method}", **self.names | fields)

    def begin(self, fingerprint="pay 5", **fields):
        return self.call("Begin", fingerprint=fingerprint, **fields)

    def complete(self, owner, response=b"paid", **fields):
        return self.call("Complete", owner=owner, response=response, **fields)

    def abort(self, owner, **fields):
        return self.call("Abort", owner=owner, **fields)

    def extend(self, owner, **fields):
        return self.call("Extend", owner=owner, **fields)

    def inspect(self, **fields):
        return self.call("Inspect", **fields)

    def finish(self, response=b"paid"):
        self.complete(self.begin().owner, response)
        return self

    def abandon(self):
        """Returns the owner that vanished."""
        owner = self.begin(claim_ms=1).owner
        wait_for(lambda: self.inspect().state == "abandoned", "the claim to end", interval=0.002)
        return owner


def take(client, policy, key, **fields):
    return client.call("Buckets.Take", policy=policy, key=key, **fields)


def create(client, machine, id, **fields):
    return client.call("States.Create", machine=machine, id=id, **fields)


def move(client, machine, id, source, to, **fields):
    return client.call(
        "States.Transition", machine=machine, id=id, to=to, **{"from": source}, **fields
    )


def resending(send):
    """The answer to `send()`, which is repeated for as long as a careful caller would."""

    def attempt():
        try:
            return [send()]
        except RpcError as error:
            if error.status not in ("UNAVAILABLE", "UNKNOWN", "DEADLINE_EXCEEDED"):
                raise
            raise ConnectionError(error) from None

    return wait_for(attempt, "an answer", 90, OSError, interval=0.1)[0]
