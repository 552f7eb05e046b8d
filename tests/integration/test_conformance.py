"""Every method gives the same answers over nng, gRPC and HTTP, to outside clients."""

import json
import re
import uuid
from urllib.parse import quote

import pytest
import yaml
from google.protobuf import json_format

from harness import RpcError, assert_increasing, assert_unique, build, fresh, message, refused, run
from harness.messages import STATUS_NAMES, Client, methods

ADMIN, USER = "the-token-of-an-admin", "the-token-of-a-user"
SETTINGS = {
    "auth.tokens": [f"{ADMIN} admin", USER],
    "buckets.api.capacity": 2,
    "buckets.api.refill": 1,
    "buckets.api.period": "1d",
    "machines.order.initial": "created",
    "machines.order.transitions": "created -> paid",
    "guard.signing_keys": "a-signing-key-that-is-long-enough-to-use",
}


class Program(Client):
    def __init__(self, daemon, token):
        super().__init__(token)
        self.daemon = daemon


class Nngcat(Program):
    def call_raw(self, method, body):
        request = message("Request")(method=method, body=body, token=self.token)
        command = ("nngcat", "--req", "--dial", self.daemon.url, "--file", "-", "--raw")
        output = run(*command, input=request.SerializeToString(), text=False).stdout
        reply = message("Reply").FromString(output)
        if reply.status:
            raise RpcError(STATUS_NAMES[reply.status], reply.message)
        return reply.body


class Grpcurl(Program):
    """It learns the API by reflection, with the admin's token."""

    def exchange(self, method, request, response_class):
        done = run(
            *("grpcurl", "-plaintext", "-format-error", "-d", "@"),
            *("-reflect-header", f"authorization: Bearer {ADMIN}"),
            *(("-rpc-header", f"authorization: Bearer {self.token}") if self.token else ()),
            *(self.daemon.grpc_address, f"firn.v1.{method}"),
            input=json_format.MessageToJson(request),
            status=None,
        )
        if done.returncode:
            error = json.loads(done.stdout or done.stderr)
            raise RpcError(STATUS_NAMES[error["code"]], error["message"])
        return json_format.Parse(done.stdout, response_class())


class Curl(Program):
    """It learns the routes from the OpenAPI file."""

    def __init__(self, daemon, token):
        super().__init__(daemon, token)
        text = (build.ROOT / "docs" / "openapi.yaml").read_text()
        paths = yaml.load(text, yaml.CSafeLoader)["paths"].items()
        self._paths = {verbs["post"]["operationId"]: p for p, verbs in paths if "post" in verbs}

    def exchange(self, method, request, response_class):
        fields = json_format.MessageToDict(request, preserving_proto_field_name=True)
        path = re.sub(r"\{(\w+)\}", lambda m: quote(fields.pop(m[1]), safe=""), self._paths[method])
        authorization = ("--oauth2-bearer", self.token) if self.token else ()
        command = ("curl", "-sS", "--noproxy", "*", *authorization, "--data-binary", "@-")
        output = run(*command, self.daemon.http_url + path, input=json.dumps(fields)).stdout
        answer = json.loads(output)
        if "error" in answer:
            raise RpcError(answer["error"]["status"], answer["error"]["message"])
        return json_format.ParseDict(answer, response_class())


@pytest.fixture(scope="module")
def daemon(shared_lab):
    return shared_lab.daemon(shared_lab.redis(durable=True), SETTINGS, token=ADMIN)


@pytest.fixture(params=[Nngcat, "grpcio", Curl, pytest.param(Grpcurl, marks=pytest.mark.all)])
def client(request, daemon):
    return daemon.client("grpc") if request.param == "grpcio" else request.param(daemon, ADMIN)


def draw_and_decode(client, daemon):
    numbers = client.snowflakes(0) + client.snowflakes(5000)
    assert len(numbers) == 5001
    assert_increasing(numbers)
    span = {"from_unix_ms": 1_700_000_000_000, "to_unix_ms": 2_000_000_000_000}
    assert client.call("Ids.GetSpan", **span) == daemon.nng.call("Ids.GetSpan", **span)

    for kind in ("snowflake", "time", "business", "uuid7"):
        ids = client.ids(kind, 3, "张三-7")
        assert len(ids) == 3
        assert_unique(ids)
        decoded = client.decode(ids[0])
        assert decoded.kind == kind and decoded == daemon.nng.decode(ids[0])
        assert decoded.user == ("张三-7" if kind == "business" else "")
    assert uuid.UUID(client.ids(" UUID4 ")[0]).version == 4

    runs = client.call("Ids.NextSnowflakeRuns", count=5000)
    assert sum(runs.counts) == 5000 and runs.firsts[0] > numbers[-1]
    texts = client.call("Ids.NextTextRuns", kind="business", count=3)
    assert texts.has_user and sum(len(run.ids) // run.width for run in texts.runs) == 3


def count_and_report(client, daemon):
    counter = fresh()
    created = client.call("Counters.Create", name=counter, start=2**50, step=2, uncached=True)
    assert created == daemon.nng.call("Counters.Get", name=counter)
    assert client.ids(counter, 2) == [str(2**50), str(2**50 + 2)]
    raised = client.call("Counters.Raise", name=counter, floor=2**51)
    assert raised.next > 2**51 and raised == client.call("Counters.Get", name=counter)
    assert raised in client.call("Counters.List").counters

    status = client.status()
    assert status.ready and status.instance == daemon.name
    assert {holder.instance for holder in client.call("Daemon.ListSlots").holders} == {daemon.name}


def guard_requests(client, _):
    (signed,) = client.call("Requests.IssueIds", scope="pay").request_ids
    request = {"scope": "pay", "request_id": signed}
    first = client.call("Requests.Begin", fingerprint="f", **request)
    assert client.call("Requests.Begin", fingerprint="f", **request).outcome == "in_progress"
    client.call("Requests.Abort", owner=first.owner, **request)
    owner = client.call("Requests.Begin", fingerprint="f", **request).owner
    assert client.call("Requests.Extend", owner=owner, claim_ms=900_000, **request).claim_ms > 60000
    client.call("Requests.Complete", owner=owner, response=bytes(range(256)), **request)
    assert client.call("Requests.Inspect", **request).response_bytes == 256
    operations = [{"begin": request | {"fingerprint": each}} for each in ("f", "g", "")]
    replay, conflict, bad = client.call("Requests.Batch", operations=operations).results
    assert (replay.begin.outcome, replay.begin.response) == ("replay", bytes(range(256)))
    assert (conflict.begin.outcome, bad.status) == ("conflict", 3)


def take_tokens_and_change_states(client, _):
    bucket = {"policy": "api", "key": fresh()}
    outcomes = [client.call("Buckets.Take", cost=2, **bucket).outcome for _ in range(2)]
    assert outcomes == ["allowed", "denied"]
    limits = {"capacity": 9, "refill": 1, "period_ms": 86_400_000}
    assert client.call("Buckets.Adjust", **limits, **bucket).capacity == 9
    assert client.call("Buckets.Restore", **bucket).capacity == 2
    assert client.call("Buckets.Get", **bucket).remaining == 0

    entity = {"machine": "order", "id": fresh()}
    assert client.call("States.Create", **entity).outcome == "created"
    move = {"from": "created", "to": "paid"} | entity
    outcomes = [client.call("States.Transition", **move).outcome for _ in range(2)]
    assert outcomes == ["applied", "conflict"]
    assert client.call("States.Get", **entity).version == 2


def test_every_method_works(client, daemon, monkeypatch):
    called, exchange = set(), client.exchange

    def recorded(method, *rest):
        called.add(method)
        return exchange(method, *rest)

    monkeypatch.setattr(client, "exchange", recorded)
    for story in (draw_and_decode, count_and_report, guard_requests, take_tokens_and_change_states):
        story(client, daemon)
    assert called == set(methods())


REFUSALS = [
    ("INVALID_ARGUMENT", "Ids.NextSnowflakes", {"count": 100_001}),
    ("INVALID_ARGUMENT", "Ids.NextIds", {"kind": "business"}),
    ("INVALID_ARGUMENT", "Ids.NextIds", {"kind": "business", "user": "a\nb"}),
    ("INVALID_ARGUMENT", "Ids.NextIds", {"kind": "business", "user": "长" * 43}),
    ("INVALID_ARGUMENT", "Ids.Decode", {"id": '100% "不是" an ID'}),
    ("NOT_FOUND", "Ids.NextIds", {"kind": "no-such-kind"}),
    ("NOT_FOUND", "Counters.Get", {"name": "missing"}),
    ("NOT_FOUND", "Requests.Inspect", {"scope": "pay", "request_id": "missing"}),
    ("INVALID_ARGUMENT", "Requests.Begin", {"scope": "pay"}),
    ("INVALID_ARGUMENT", "Buckets.Take", {"policy": "api", "key": "k", "cost": 0}),
]


def test_a_refusal_has_the_same_status_and_words(client, daemon):
    def refusal(by, method, fields):
        with pytest.raises(RpcError) as caught:
            by.call(method, **fields)
        return caught.value.status, caught.value.message

    for status, method, fields in REFUSALS:
        found = refusal(client, method, fields)
        assert found == refusal(daemon.nng, method, fields)
        assert found[0] == status and found[1], (method, found)


def test_no_method_answers_without_a_valid_token(client):
    needed = {"Ids.NextIds": {"kind": "time"}, "Ids.NextTextRuns": {"kind": "time"}}
    needed["Ids.Decode"] = {"id": "1"}
    for index, method in enumerate(methods()):
        client.token = (None, ADMIN + "x", ADMIN[:-1])[index % 3]
        with refused("UNAUTHENTICATED"):
            client.call(method, **needed.get(method, {}))


def test_a_use_token_draws_ids_and_changes_no_counter(client):
    client.token = USER
    assert client.snowflakes()
    with refused("PERMISSION_DENIED"):
        client.call("Counters.Create", name=fresh())
