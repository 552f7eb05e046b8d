"""The request guard, on a healthy Redis."""

import time

import pytest

from harness import RpcError, fresh, refused, together, wait_for
from harness.retries import DAY_MS, HOUR_MS, LARGEST_RESPONSE, Request


@pytest.fixture
def payment(tools):
    return Request(tools[0].nng)


def test_a_request_is_acquired_once_and_then_replayed(tools, transport):
    payment = Request(tools[0].client(transport))
    first = payment.begin()
    assert (first.outcome, first.attempt, first.claim_ms) == ("acquired", 1, 60_000)
    second = payment.begin()
    assert (second.outcome, second.owner, second.retry_after_ms) == ("in_progress", "", 1000)
    assert payment.extend(first.owner, claim_ms=HOUR_MS).claim_ms == HOUR_MS
    assert payment.inspect().state == "in_progress"
    assert payment.complete(first.owner, b"card declined").expires_in_ms == DAY_MS
    for daemon in tools:
        again = payment.begin(via=daemon.client(transport), takeover=True)
        assert (again.outcome, again.response, again.owner) == ("replay", b"card declined", "")
    record = payment.inspect()
    assert (record.state, record.response_bytes, record.fingerprint) == ("completed", 13, "pay 5")


@pytest.mark.threaded
def test_one_of_many_takes_over_from_an_owner_that_vanished(tools, payment):
    started = time.monotonic()
    payment.begin(claim_ms=300)
    while (answer := payment.begin()).outcome == "in_progress":
        assert 0 < answer.retry_after_ms <= 300
        time.sleep(answer.retry_after_ms / 2000)
    assert time.monotonic() - started >= 0.299
    assert answer.outcome == payment.begin().outcome == "abandoned"
    answers = together(30, lambda i: payment.begin(via=tools[i % 2].nng, takeover=True))
    assert sorted(a.outcome for a in answers) == ["acquired"] + ["in_progress"] * 29
    assert max(a.attempt for a in answers) == 2


def test_a_live_claim_cannot_be_taken_over(payment):
    payment.begin()
    assert payment.begin(takeover=True).outcome == "in_progress"


def test_a_complete_that_races_takeovers_either_wins_or_is_refused(tools):
    for delay in (0, 0, 0.002, 0.005, 0.02, 0.05):
        payment = Request(tools[0].nng)
        owner = payment.begin(claim_ms=15).owner

        def race(index):
            if index > 0:
                return payment.begin(via=tools[index % 2].nng, takeover=True).outcome
            time.sleep(delay)
            try:
                return payment.complete(owner) and "completed"
            except RpcError as error:
                return error.status

        completion, *begins = together(51, race)
        after = payment.begin().outcome
        assert (completion, begins.count("acquired"), after) in {
            ("completed", 0, "replay"),
            ("ABORTED", 1, "in_progress"),
        }
        assert "replay" not in begins or completion == "completed"


def test_a_late_owner_may_finish_if_nobody_took_over(tools, payment):
    payment.complete(payment.abandon())
    assert payment.begin().outcome == "replay"
    other = Request(tools[0].nng)
    other.extend(other.abandon())
    assert other.begin(takeover=True).outcome == "in_progress"


@pytest.mark.parametrize("finished", [False, True])
def test_strangers_and_former_owners_change_nothing(payment, redis, finished):
    former = payment.abandon()
    owner = payment.begin(takeover=True).owner
    if finished:
        payment.complete(owner)
    before = redis.get(payment.key), redis.execute_command("PEXPIRETIME", payment.key)
    for intruder in (former, "stranger"):
        for action in (payment.complete, payment.abort, payment.extend):
            with refused("ABORTED", "another owner"):
                action(intruder)
    assert (redis.get(payment.key), redis.execute_command("PEXPIRETIME", payment.key)) == before


def test_nothing_can_be_done_to_a_request_that_was_never_begun(payment, redis):
    for action in (payment.complete, payment.abort, payment.extend):
        with refused("NOT_FOUND"):
            action("someone")
    with refused("NOT_FOUND"):
        payment.inspect()
    assert not redis.exists(payment.key)


@pytest.mark.parametrize("stage", ["running", "abandoned", "completed", "cached"])
def test_another_fingerprint_is_a_conflict_that_reveals_nothing(tools, payment, stage):
    {"running": payment.begin, "abandoned": payment.abandon}.get(stage, payment.finish)()
    daemon = tools[stage == "completed"]
    hits = daemon.metric("firn_guard_cache_lookups_total", result="hit")
    for fingerprint in ("pay 6", "pay 50", "PAY 5"):
        answer = payment.begin(fingerprint, via=daemon.nng, takeover=True)
        assert [(f.name, value) for f, value in answer.ListFields()] == [("outcome", "conflict")]
    gained = daemon.metric("firn_guard_cache_lookups_total", result="hit") - hits
    assert gained == (3 if stage == "cached" else 0)


def test_no_two_scopes_and_ids_share_a_record(tools):
    a = fresh()
    pairs = [(f"{a}:b", "c"), (a, "b:c"), (a, "b%3Ac"), (a, "{b}"), (a, "B:c"), (a, "订单 *\"'")]
    for scope, id in pairs:
        Request(tools[0].nng, scope, id).finish(id.encode())
    for scope, id in pairs:
        assert Request(tools[1].nng, scope, id).begin().response == id.encode()


def test_stray_spaces_and_the_scopes_letter_case_make_no_new_request(tools, payment):
    payment.finish()
    sloppy = Request(tools[1].nng, " Payments ", f" {payment.names['request_id']}\r\n")
    assert sloppy.begin("pay 5\n").outcome == "replay"


@pytest.mark.parametrize(
    "response",
    [b"", b"\0", b"a\0b\n\r\n\xff ", bytes(range(256)) * 1024],
    ids=["empty", "nul", "mixed", "largest"],
)
def test_a_response_is_replayed_byte_for_byte(tools, transport, response):
    payment = Request(tools[0].client(transport)).finish(response)
    for daemon in (*tools, tools[1]):
        answer = payment.begin(via=daemon.client(transport))
        assert (answer.outcome, answer.response) == ("replay", response)


def test_an_oversized_response_leaves_the_claim_in_place(payment):
    owner = payment.begin().owner
    with refused("INVALID_ARGUMENT", "response", str(LARGEST_RESPONSE)):
        payment.complete(owner, bytes(LARGEST_RESPONSE + 1))
    assert payment.begin().outcome == "in_progress"
    payment.complete(owner)


def test_an_owners_resends_get_the_same_answers(payment):
    assert [payment.begin(owner="me").outcome for _ in range(2)] == ["acquired"] * 2
    for _ in range(2):
        payment.complete("me")
    with refused("ALREADY_EXISTS", "another response"):
        payment.complete("me", b"paid twice")
    for action in (payment.abort, payment.extend):
        with refused("ABORTED", "already completed"):
            action("me")
    assert payment.begin(owner="me").response == b"paid"


def test_an_abort_frees_the_request_for_any_fingerprint(payment):
    owner = payment.begin().owner
    for _ in range(2):
        payment.abort(owner)
    for action in (payment.complete, payment.extend):
        with refused("ABORTED", "already aborted"):
            action(owner)
    again = payment.begin("pay 6")
    assert (again.outcome, again.attempt) == ("acquired", 1)


def test_an_abort_after_a_takeover_keeps_the_first_attempt_in_doubt(payment):
    payment.abandon()
    payment.abort(payment.begin(takeover=True).owner)
    assert payment.begin().outcome == "abandoned"
    assert payment.begin(takeover=True).attempt == 3


def test_an_extension_never_shortens_a_claim(payment):
    owner = payment.begin(claim_ms=HOUR_MS).owner
    assert payment.extend(owner, claim_ms=1).claim_ms > HOUR_MS / 2


def test_a_record_outlives_its_claim_and_always_expires(payment, redis):
    owner = payment.begin(claim_ms=HOUR_MS).owner
    assert DAY_MS < redis.pttl(payment.key) <= DAY_MS + HOUR_MS
    payment.abort(owner)
    assert 0 < redis.pttl(payment.key) <= 60_000
    payment.finish()
    assert DAY_MS - HOUR_MS < redis.pttl(payment.key) <= DAY_MS


def test_a_scope_has_its_own_times_and_the_cache_keeps_to_them(tools, redis):
    payment = Request(tools[0].nng, "brief")
    claim = payment.begin()
    assert claim.claim_ms == 2 * HOUR_MS
    assert payment.complete(claim.owner).expires_in_ms == 1000
    wait_for(lambda: not redis.exists(payment.key), "the record to expire", interval=0.001)
    assert payment.begin().outcome == "acquired"


def test_a_key_that_holds_something_else_is_never_acquired(payment, redis):
    redis.set(payment.key, "junk", ex=60)
    with refused("INTERNAL", "guard record"):
        payment.begin(takeover=True)


@pytest.mark.parametrize(
    "fields, cause",
    [
        ({"scope": ""}, "scope is missing"),
        ({"scope": "s" * 129}, "scope has 129 bytes"),
        ({"request_id": ""}, "request_id is missing"),
        ({"request_id": "  "}, "request_id is missing"),
        ({"request_id": "i" * 256}, "request_id has 256 bytes"),
        ({"request_id": "a\nb"}, "request_id holds a control character"),
        ({"fingerprint": ""}, "fingerprint is missing"),
        ({"fingerprint": "f" * 256}, "fingerprint has 256 bytes"),
        ({"fingerprint": "a\nb"}, "fingerprint holds a control character"),
        ({"owner": "o" * 129}, "owner has 129 bytes"),
        ({"claim_ms": 0}, "claim_ms is 0"),
        ({"claim_ms": -1}, "claim_ms is -1"),
        ({"claim_ms": DAY_MS + 1}, f"from 1 to {DAY_MS}"),
        ({"claim_ms": 2**63 - 1}, f"from 1 to {DAY_MS}"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_begin_names_its_cause_and_writes_nothing(tools, redis, fields, cause):
    before = set(redis.keys("*:guard:*"))
    for client in (tools[0].nng, tools[0].grpc, tools[0].http):
        with refused("INVALID_ARGUMENT", cause):
            Request(client).begin(**fields)
    assert set(redis.keys("*:guard:*")) <= before


def test_the_longest_fields_are_accepted(tools):
    payment = Request(tools[0].nng, ":" * 128, fresh().ljust(255, "{"))
    assert payment.begin("f" * 255, owner="o" * 128, claim_ms=DAY_MS).outcome == "acquired"


def test_an_owners_actions_need_the_owner(payment):
    payment.begin()
    for action in (payment.complete, payment.abort, payment.extend):
        with refused("INVALID_ARGUMENT", "owner is missing"):
            action("")


def test_a_batch_runs_in_order_and_each_operation_fails_alone(tools, transport):
    one, two = ({"scope": "payments", "request_id": fresh()} for _ in range(2))
    operations = [
        {"begin": one | {"fingerprint": "f", "owner": "me"}},
        {"extend": one | {"owner": "me", "claim_ms": HOUR_MS}},
        {"complete": one | {"owner": "you"}},
        {"complete": one | {"owner": "me", "response": b"\0ok"}},
        {"begin": one | {"fingerprint": "f"}},
        {"begin": two},
        {},
        {"begin": two | {"fingerprint": "f", "owner": "me"}},
        {"inspect": two},
        {"abort": two | {"owner": "me"}},
    ]
    results = tools[0].client(transport).call("Requests.Batch", operations=operations).results
    assert [r.WhichOneof("action") or r.status for r in results] == [
        *("begin", "extend", 10, "complete", "begin", 3, 3, "begin", "inspect", "abort")
    ]
    assert results[4].begin.response == b"\0ok"
    assert "fingerprint" in results[5].message
    assert results[8].inspect.state == "in_progress"


def test_a_batch_holds_from_none_to_a_thousand(tools, transport):
    client = tools[0].client(transport)
    begins = [{"begin": Request(None).names | {"fingerprint": "f"}} for _ in range(1001)]
    assert not client.call("Requests.Batch").results
    with refused("INVALID_ARGUMENT", "1001", "1000"):
        client.call("Requests.Batch", operations=begins)
    results = client.call("Requests.Batch", operations=begins[:1000]).results
    assert len({r.begin.owner for r in results if r.begin.outcome == "acquired"}) == 1000


def test_the_request_id_may_come_in_a_header(tools):
    id, body = fresh(), {"scope": "payments", "fingerprint": "f"}

    def begin(headers, **more):
        return tools[0].http.post("/v1/requests/begin", json=body | more, headers=headers)

    assert begin({"Idempotency-Key": f'"{id}"', "X-Request-ID": fresh()}).status == 201
    waiting = begin({"X-Request-ID": id})
    assert (waiting.status, waiting.headers["Retry-After"]) == (202, "1")
    assert begin({"idempotency-key": id}, fingerprint="g").status == 409
    assert begin({"Idempotency-Key": id}, request_id=fresh()).status == 201
    assert begin({}).status == 400


def test_the_metrics_count_outcomes_hits_and_errors(tools, payment):
    def read():
        return [
            tools[0].metric("firn_guard_begins_total", outcome="acquired"),
            tools[0].metric("firn_guard_begins_total", outcome="replay"),
            tools[0].metric("firn_guard_cache_lookups_total", result="hit"),
            tools[0].metric("firn_guard_cache_lookups_total", result="miss"),
            tools[0].metric("firn_retry_errors_total", tool="guard", kind="ABORTED") or 0,
        ]

    before = read()
    payment.finish()
    for _ in range(3):
        payment.begin()
    with refused("ABORTED"):
        payment.abort("stranger")
    assert [now - then for now, then in zip(read(), before)] == [1, 3, 3, 1, 1]
    assert tools[0].metric("firn_guard_cache_bytes") > 0
