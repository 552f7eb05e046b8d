"""The request guard, token buckets and state machines, through libfirn."""

import pytest

from harness import RpcError, free_port, fresh, holds_for, refused, wait_for
from harness.library import connect

SETTINGS = {
    "buckets.api.quota": 3,
    "buckets.api.period": "300d",
    "machines.order.initial": "created",
    "machines.order.transitions": ["created -> paid", "paid -> shipped"],
    "guard.signing_keys": "a-signing-key-that-is-long-enough-to-use",
    "guard.scopes.signed.signed_ids": True,
}
NOT_DONE, IN_DOUBT = 1, 2


@pytest.fixture(scope="module")
def daemon(shared_lab):
    return shared_lab.daemon(shared_lab.redis(durable=True), SETTINGS)


@pytest.fixture
def payment():
    return {"scope": "payments", "id": fresh(), "fingerprint": "10 euros"}


def counting(size):
    return "0x" + bytes(i % 256 for i in range(size)).hex()


@pytest.mark.threaded
@pytest.mark.parametrize("size", [0, 300])
def test_work_runs_once_and_every_caller_gets_its_response(daemon, lab, payment, size):
    client = connect(lab, daemon)
    claims = client.spread("threads", 20, "once", **payment, response_size=size, wait_ms=30000)
    assert sorted(claim[0] for claim in claims) == ["acquired"] + ["replay"] * 19
    assert {claim[3] for claim in claims} == {counting(size)}
    assert client.call("once", **payment | {"fingerprint": "11 euros"})[::3] == ["conflict", "0x"]
    assert client.call("inspect", **payment) == ["replay", "1", str(size)]


def test_the_claim_is_extended_while_the_work_runs(daemon, lab, payment):
    hold, rival = lab.path("hold"), connect(lab, daemon)
    hold.touch()
    worker = connect(lab, daemon)
    load = lab.load(lambda: worker.call("once", **payment, claim_ms=1500, hold=hold)[:1])
    try:
        wait_for(lambda: rival.call("inspect", **payment), "the claim", ignoring=RpcError)
        holds_for(3, lambda: rival.call("begin", **payment, takeover=1)[0] == "in_progress")
    finally:
        hold.unlink()
    load.advance(1)
    assert load.ids[0] == "acquired"


def test_work_that_was_not_done_may_run_again_but_work_in_doubt_may_not(daemon, lab, payment):
    client = connect(lab, daemon)
    with refused("CANCELLED"):
        client.call("once", **payment, result=NOT_DONE)
    with refused("UNKNOWN"):
        client.call("once", **payment, result=IN_DOUBT, claim_ms=200)
    assert client.call("once", **payment, wait_ms=30000)[0] == "abandoned"
    assert client.call("once", **payment, takeover=1)[:2] == ["acquired", "2"]


def test_an_oversized_response_leaves_the_claim(daemon, lab, payment):
    client = connect(lab, daemon)
    with refused("INVALID_ARGUMENT", "the work is done", "256 KiB"):
        client.call("once", **payment, response_size=2**18 + 1)
    assert client.call("inspect", **payment)[0] == "in_progress"

    largest = payment | {"scope": "other", "response_size": 2**18}
    assert [client.call("once", **largest)[3] for _ in range(2)] == [counting(2**18)] * 2


def test_only_the_owner_finishes_a_request(daemon, lab, payment):
    client = connect(lab, daemon)
    owner = client.call("begin", **payment)[2]
    with refused("ABORTED"):
        client.call("finish", **payment, owner="someone else", response="no")
    client.call("finish", **payment, owner=owner, response="ok")
    assert client.call("begin", **payment)[::3] == ["replay", "0x" + b"ok".hex()]
    with refused("INVALID_ARGUMENT", "fingerprint"):
        client.call("begin", **payment | {"fingerprint": None})


def test_a_signed_scope_takes_the_ids_that_it_issued(daemon, lab, payment):
    client = connect(lab, daemon)
    (id,) = client.call("request_id", scope="signed")
    assert client.call("begin", **payment | {"scope": "signed", "id": id})[0] == "acquired"
    with refused("INVALID_ARGUMENT", "not signed"):
        client.call("begin", **payment | {"scope": "signed"})


def test_a_lost_reply_is_resent_with_one_effect(daemon, lab, payment, forked):
    proxy, key = lab.proxy(daemon), payment["id"]
    client = connect(lab, proxy, forked=forked)

    def losing(method, call, **fields):
        lost = proxy.drop_reply(to=method)
        values = client.call(call, **fields)
        assert lost.is_set()
        return values

    assert losing(b"Begin", "once", **payment)[:2] == ["acquired", "1"]
    assert losing(b"Complete", "once", **payment | {"scope": "other"})[0] == "acquired"
    assert losing(b"Take", "take", policy="api", key=key)[:3] == ["allowed", "2", "0"]
    order = {"machine": "order", "id": key}
    assert losing(b"Create", "state", **order, create=1) == ["created", "created", "1", "0"]
    moved = losing(b"Transition", "state", **order, source="created", to="paid")
    assert moved == ["applied", "paid", "2", "0"]


def test_a_call_whose_effect_is_unknown_does_not_say_unavailable(daemon, lab, payment):
    proxy = lab.proxy(daemon)
    client = connect(lab, proxy, timeout_ms=1500)
    client.next()
    proxy.target = free_port()
    proxy.drop_reply(to=b"Begin")
    with refused("DEADLINE_EXCEEDED"):
        client.call("begin", **payment)
    with refused("UNAVAILABLE"):
        client.call("begin", **payment)


def test_buckets_and_states_report_their_outcomes(daemon, lab):
    client, key = connect(lab, daemon), fresh()
    take = {"policy": "api", "key": key, "cost": 2}
    assert client.call("take", **take, request_id="a") == ["allowed", "1", "0", "0"]
    assert client.call("take", **take, request_id="a")[:3] == ["allowed", "1", "1"]
    outcome, remaining, _, retry_after_ms = client.call("take", **take)
    assert (outcome, remaining) == ("denied", "1") and int(retry_after_ms) > 0

    order = {"machine": "order", "id": key}
    with refused("NOT_FOUND"):
        client.call("state", **order)
    assert [client.call("state", **order, create=1)[0] for _ in range(2)] == ["created", "exists"]
    pay = order | {"source": "created", "to": "paid"}
    assert client.call("state", **pay, version=7)[:3] == ["conflict", "created", "1"]
    assert client.call("state", **pay, version=1)[:3] == ["applied", "paid", "2"]
    assert client.call("state", **order)[:3] == ["exists", "paid", "2"]


def test_without_redis_the_guard_fails_fast_and_ids_flow(lab, payment):
    redis = lab.redis(durable=True)
    daemon = lab.daemon(redis)
    client = connect(lab, daemon, timeout_ms=30000)
    redis.kill()
    daemon.wait_status(lambda status: status.problem, "a problem")
    (answer,) = client.answers("once", **payment)
    assert answer.status == "UNAVAILABLE" and answer.milliseconds < 10000
    assert client.next(100)
