"""Random concurrent histories must have an order in which a simple model gives the same answers."""

import time
from collections import namedtuple
from functools import cache

import pytest

from harness import RpcError, fresh, together
from harness.retries import HOUR_MS, Request, create, move, take

Event = namedtuple("Event", "start end operation answer")
Record = namedtuple("Record", "state owner fingerprint attempt response")


class Guard:
    """A claim of 1 ms is "brief": it may have run out, to "lapsed", at any later moment."""

    initial = None

    @staticmethod
    def choose(dice):
        action = dice.choice(["begin"] * 6 + ["abort"] * 3 + ["extend", "inspect", "complete"])
        return (
            action,
            dice.choice("ab"),
            dice.choice("fffg"),
            dice.choice(["brief", "brief", "long"]),
            dice.random() < 0.5,
        )

    @staticmethod
    def perform(client, key, operation):
        action, owner, text, claim, takeover = operation
        request, claim_ms = Request(client, id=key), 1 if claim == "brief" else HOUR_MS
        if action == "begin":
            answer = request.begin(text, owner=owner, claim_ms=claim_ms, takeover=takeover)
            return answer.outcome, answer.attempt or answer.response.decode()
        if action == "inspect":
            return request.inspect().state
        fields = {"complete": {"response": text.encode()}, "extend": {"claim_ms": claim_ms}}
        getattr(request, action)(owner, **fields.get(action, {}))
        return "ok"

    @classmethod
    def outcomes(cls, record, operation):
        yield cls.apply(record, *operation)
        if record and record.state == "brief":
            yield cls.apply(record._replace(state="lapsed"), *operation)

    @staticmethod
    def apply(record, action, owner, text, claim, takeover):
        if not record or (record.state, record.attempt) == ("aborted", 1):
            if action == "begin":
                return Record(claim, owner, text, 1, ""), ("acquired", 1)
            if not record or action == "inspect":
                return record, "NOT_FOUND"
        held = record.owner == owner and record.state in ("brief", "long", "lapsed")
        renewed = record._replace(state="long" if record.state == "long" else claim)
        seen = {"done": "completed", "brief": "in_progress", "long": "in_progress"}
        seen = seen.get(record.state, "abandoned")
        if action == "inspect":
            return record, seen
        if action == "begin":
            if text != record.fingerprint:
                return record, ("conflict", "")
            if seen == "completed":
                return record, ("replay", record.response)
            if held:
                return renewed, ("acquired", record.attempt)
            if seen == "abandoned" and takeover:
                attempt = record.attempt + 1
                return Record(claim, owner, text, attempt, ""), ("acquired", attempt)
            return record, (seen, "")
        ended = {"complete": "done", "abort": "aborted"}.get(action)
        if held:
            return record._replace(state=ended, response=text) if ended else renewed, "ok"
        if record.owner != owner or record.state != ended:
            return record, "ABORTED"
        return record, "ALREADY_EXISTS" if ended == "done" and text != record.response else "ok"


class Quota:
    initial = (10, ())

    @staticmethod
    def choose(dice):
        return dice.choice([1, 1, 2, 5]), dice.choice(["", "r", "s", "t"])

    @staticmethod
    def perform(client, key, operation):
        answer = take(client, "yearly", key, cost=operation[0], request_id=operation[1])
        return answer.outcome, answer.remaining

    @staticmethod
    def outcomes(bucket, operation):
        (tokens, receipts), (cost, id) = bucket, operation
        if receipt := id and dict(receipts).get(id):
            yield bucket, ("allowed", receipt[1]) if receipt[0] == cost else "ALREADY_EXISTS"
        elif cost > tokens:
            yield bucket, ("denied", tokens)
        else:
            left = tokens - cost
            yield (left, (*receipts, (id, (cost, left)))), ("allowed", left)


class Door:
    """Its state is the operations that have changed it."""

    initial = ()

    @staticmethod
    def choose(dice):
        to = dice.choice([None, "open", "shut"])
        return to, to and dice.choice([None, None, 1, 2, 3]), dice.choice(["", "r", "s"])

    @staticmethod
    def perform(client, key, operation):
        to, version, id = operation
        if to:
            source = "shut" if to == "open" else "open"
            change = move(client, "door", key, source, to, version=version, request_id=id)
        else:
            change = create(client, "door", key, request_id=id)
        return change.outcome, change.state, change.version

    @staticmethod
    def outcomes(changes, operation):
        to, version, id = operation
        state = "shut" if len(changes) % 2 else "open"
        if id and operation in changes:
            first = changes.index(operation) + 1
            yield changes, ("applied" if to else "created", to or "shut", first)
        elif not changes:
            yield (changes, "NOT_FOUND") if to else ((operation,), ("created", "shut", 1))
        elif to and to != state and version in (None, len(changes)):
            yield (*changes, operation), ("applied", to, len(changes) + 1)
        else:
            yield changes, ("conflict" if to else "exists", state, len(changes))


def is_linearizable(model, history):
    @cache
    def explains(state, pending):
        earliest_end = min((event.end for event in pending), default=None)
        return not pending or any(
            explains(after, pending - {event})
            for event in pending
            if event.start <= earliest_end
            for after, answer in model.outcomes(state, event.operation)
            if answer == event.answer
        )

    return explains(model.initial, frozenset(history))


def record_history(model, clients, dice):
    key = fresh()
    plans = [[model.choose(dice) for _ in range(4)] for _ in clients]

    def timed(client, operation):
        start = time.monotonic_ns()
        try:
            answer = model.perform(client, key, operation)
        except RpcError as error:
            answer = error.status
        return Event(start, time.monotonic_ns(), operation, answer)

    threads = together(len(clients), lambda i: [timed(clients[i], step) for step in plans[i]])
    return sorted(event for thread in threads for event in thread)


@pytest.mark.threaded
@pytest.mark.parametrize("model, rounds", [(Guard, 120), (Quota, 20), (Door, 30)])
def test_concurrent_histories_match_the_model(tools, dice, model, rounds):
    clients = [client for daemon in tools for client in (daemon.nng, daemon.grpc, daemon.http)]
    for _ in range(rounds):
        history = record_history(model, clients, dice)
        assert is_linearizable(model, history), "\n".join(map(str, history))


def test_the_checker_rejects_a_second_owner_and_a_stale_answer():
    def begin(start, end, owner, *answer):
        return Event(start, end, ("begin", owner, "f", "long", False), answer)

    acquired = begin(2, 3, "a", "acquired", 1)
    assert is_linearizable(Guard, [acquired, begin(0, 4, "b", "in_progress", "")])
    assert not is_linearizable(Guard, [acquired, begin(0, 4, "b", "acquired", 1)])
    assert not is_linearizable(Guard, [acquired, begin(0, 1, "b", "in_progress", "")])
