"""Token buckets."""

import time

import pytest

from harness import fresh, refused, together, wait_for
from harness.retries import DAY_MS, take


def adjust(client, key, policy="slow", **limits):
    return client.call("Buckets.Adjust", policy=policy, key=key, **limits)


@pytest.mark.parametrize("policy", ["slow", "yearly"])
def test_a_bucket_starts_full_and_gives_all_or_nothing(tools, transport, key, policy):
    client = tools[0].client(transport)
    answers = [take(client, policy, key, cost=cost) for cost in (4, 4, 4, 2)]
    assert [(a.outcome, a.remaining, a.limit) for a in answers] == [
        ("allowed", 6, 10),
        ("allowed", 2, 10),
        ("denied", 2, 10),
        ("allowed", 0, 10),
    ]
    assert answers[2].retry_after_ms > 0
    assert take(client, f" {policy.upper()}", key + "2").remaining == 9


def test_concurrent_takes_get_exactly_the_capacity(tools, key):
    answers = together(40, lambda i: take(tools[i % 2].nng, "slow", key))
    assert sorted(a.remaining for a in answers if a.outcome == "allowed") == list(range(10))


def test_denials_cost_nothing(tools, client, redis, key):
    take(client, "slow", key, cost=10)
    before = {name: redis.get(name) for name in redis.keys(f"*{key}*")}
    assert before
    waits = [take(client, "slow", key, request_id=fresh()).retry_after_ms for _ in range(40)]
    assert waits == sorted(waits, reverse=True) and 0 < waits[0] <= DAY_MS
    assert {name: redis.get(name) for name in redis.keys(f"*{key}*")} == before
    denial = tools[0].http.post("/v1/buckets/take", json={"policy": "slow", "key": key})
    assert denial.status == 429
    assert int(denial.headers["Retry-After"]) == -(-int(denial.json()["retry_after_ms"]) // 1000)


def test_a_bucket_expires_when_it_is_full_again(client, redis, key):
    take(client, "quick", key, cost=2)
    wait_for(lambda: not redis.keys(f"*{key}*"), "the bucket to expire")
    assert take(client, "quick", key, cost=2).outcome == "allowed"


def test_every_key_of_a_bucket_expires(client, redis, key):
    adjust(client, key, quota=5, period_ms=366 * DAY_MS)
    take(client, "slow", key, request_id="once")
    assert [redis.pttl(name) > 0 for name in redis.keys(f"*{key}*")] == [True] * 3


def test_a_request_id_is_charged_once(tools, client, key):
    first = take(client, "slow", key, cost=6, request_id="r")
    take(client, "slow", key, cost=4)
    again = take(tools[1].nng, "slow", key, cost=6, request_id="r")
    assert (again.outcome, again.remaining, again.replayed) == ("allowed", first.remaining, True)
    with refused("ALREADY_EXISTS", "another cost"):
        take(client, "slow", key, cost=7, request_id="r")
    assert take(client, "slow", key, request_id="other").outcome == "denied"


def test_a_blank_request_id_gives_way_to_the_header(tools, key):
    body = {"policy": "slow", "key": key, "request_id": " "}
    for _ in range(2):
        answer = tools[0].http.post("/v1/buckets/take", json=body, headers={"Idempotency-Key": "r"})
        assert answer.json()["remaining"] == "9"


@pytest.mark.parametrize("rate", [3, 1500, 1_000_000])
def test_waiting_exactly_retry_after_is_enough(client, key, rate):
    adjust(client, key, capacity=rate, refill=rate, period_ms=1000)
    cost, started, granted = rate // 3, time.monotonic(), 0
    for _ in range(2):
        while (answer := take(client, "slow", key, cost=cost)).outcome == "allowed":
            granted += cost
        assert 0 < answer.retry_after_ms <= 334
        time.sleep(answer.retry_after_ms / 1000)
        assert take(client, "slow", key, cost=cost).outcome == "allowed"
        granted += cost
    assert granted <= rate * (1.001 + time.monotonic() - started)


def test_an_adjustment_covers_one_key_and_keeps_what_it_spent(tools, client, key):
    take(client, "slow", key, cost=8)
    raised = adjust(client, key, capacity=100, refill=1, period_ms=2 * DAY_MS)
    assert (raised.remaining, raised.capacity) == (92, 100)
    assert 0 < raised.adjusted_for_ms <= DAY_MS
    assert take(tools[1].nng, "slow", key, cost=50).remaining == 42
    assert take(client, "slow", fresh()).limit == 10
    restored = client.call("Buckets.Restore", policy="slow", key=key)
    assert (restored.remaining, restored.capacity, restored.adjusted_for_ms) == (0, 10, 0)


def test_an_adjustment_ends_by_itself(client, key):
    assert adjust(client, key, quota=3, period_ms=DAY_MS, lifetime_ms=50).quota == 3
    wait_for(lambda: client.call("Buckets.Get", policy="slow", key=key).capacity == 10)


@pytest.mark.parametrize(
    "fields, cause",
    [
        ({"policy": ""}, "policy is missing"),
        ({"policy": "slw"}, 'unknown policy "slw"'),
        ({"key": ""}, "key is missing"),
        ({"key": "k" * 256}, "key has 256 bytes"),
        ({"cost": 0}, "cost is 0"),
        ({"cost": -1}, "cost is -1"),
        ({"cost": 11}, "never holds more than 10"),
        ({"cost": 2**63 - 1}, "must be from 1"),
        ({"request_id": "r" * 256}, "request_id has 256 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_take_names_its_cause_and_writes_nothing(client, redis, key, fields, cause):
    with refused("INVALID_ARGUMENT", cause):
        take(client, **{"policy": "slow", "key": key} | fields)
    assert not redis.keys(f"*{key}*")


@pytest.mark.parametrize(
    "limits, cause",
    [
        ({"refill": 0}, "refill is 0"),
        ({"capacity": 0}, "capacity is 0"),
        ({"capacity": 0, "refill": 0}, "either capacity and refill, or quota"),
        ({"quota": 5}, "either capacity and refill, or quota"),
        ({"capacity": 0, "refill": 0, "quota": -1}, "quota is -1"),
        ({"refill": 10**13}, "refill is 10000000000000"),
        ({"period_ms": 0}, "period_ms is 0"),
        ({"period_ms": 367 * DAY_MS}, "period_ms"),
        ({"capacity": 10**12, "refill": 10**12, "period_ms": DAY_MS}, "shorter period"),
        ({"capacity": 10**6, "period_ms": DAY_MS}, "ten years"),
        ({"lifetime_ms": 0}, "lifetime_ms is 0"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_limits_name_their_cause_and_write_nothing(client, redis, key, limits, cause):
    with refused("INVALID_ARGUMENT", cause):
        adjust(client, key, **{"capacity": 5, "refill": 1, "period_ms": 1000} | limits)
    assert not redis.keys(f"*{key}*")
