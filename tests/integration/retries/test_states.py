"""State machines."""

import pytest

from harness import fresh, refused, together, wait_for
from harness.retries import DAY_MS, create, move


@pytest.fixture
def id():
    return fresh()


def told(change):
    return change.outcome, change.state, change.version, change.replayed


def test_an_order_moves_only_from_its_state_and_version(tools, transport, id):
    client = tools[0].client(transport)
    assert told(create(client, "order", id)) == ("created", "created", 1, False)
    assert told(move(client, "order", id, "paid", "shipped")) == ("conflict", "created", 1, False)
    assert move(client, "order", id, "created", "paid", version=2).outcome == "conflict"
    assert told(move(client, "Order ", id, " Created", "PAID")) == ("applied", "paid", 2, False)
    assert told(create(client, "order", id)) == ("exists", "paid", 2, False)
    assert move(client, "order", id, "paid", "shipped", version=2).outcome == "applied"
    state = client.call("States.Get", machine="order", id=id)
    assert (state.state, state.version) == ("shipped", 3)
    assert 29 * DAY_MS < state.expires_in_ms <= 30 * DAY_MS


@pytest.mark.parametrize("named", [False, True])
def test_one_of_fifty_transitions_from_a_version_wins(tools, client, id, named):
    create(client, "order", id)

    def attempt(i):
        to, request_id = ("paid", "cancelled")[i % 2], str(i) if named else ""
        return move(tools[i % 2].nng, "order", id, "created", to, version=1, request_id=request_id)

    changes = together(50, attempt)
    assert sorted(c.outcome for c in changes) == ["applied"] + ["conflict"] * 49
    assert len({(c.state, c.version) for c in changes}) == 1


def test_an_expired_entity_is_not_found_and_not_recreated(client, redis, id):
    create(client, "spark", id)
    wait_for(lambda: not redis.keys(f"*{id}"), "the entity to expire")
    with refused("NOT_FOUND", id):
        move(client, "spark", id, "lit", "out", request_id="r")
    with refused("NOT_FOUND", id):
        client.call("States.Get", machine="spark", id=id)
    assert not redis.keys(f"*{id}")


def test_a_transition_starts_the_retention_again(client, redis, id):
    create(client, "order", id)
    (key,) = redis.keys(f"*{id}")
    redis.pexpire(key, DAY_MS)
    move(client, "order", id, "created", "paid")
    assert redis.pttl(key) > 29 * DAY_MS


def test_a_retry_gets_its_first_answer_after_the_entity_has_moved_on(client, id):
    for replayed in (False, True):
        changes = [
            create(client, "door", id, request_id="r"),
            move(client, "door", id, "shut", "open", request_id="r"),
            move(client, "door", id, "open", "shut", request_id="r"),
        ]
        assert [told(change) for change in changes] == [
            ("created", "shut", 1, replayed),
            ("applied", "open", 2, replayed),
            ("applied", "shut", 3, replayed),
        ]
    assert create(client, "door", id, request_id="rr").outcome == "exists"
    assert move(client, "door", id, "shut", "open", request_id="rr").version == 4


def test_an_entity_remembers_its_last_64_changes(client, redis, id):
    def swing(version):
        source, to = ("open", "shut") if version % 2 == 0 else ("shut", "open")
        return move(client, "door", id, source, to, version=version, request_id=f"r{version}")

    create(client, "door", id)
    assert [swing(version).version for version in range(1, 101)] == list(range(2, 102))
    assert redis.llen(*redis.keys(f"*{id}")) == 64
    assert swing(37).replayed
    assert told(swing(36)) == ("conflict", "shut", 101, False)


@pytest.mark.parametrize(
    "fields, cause",
    [
        ({"machine": ""}, "machine is missing"),
        ({"machine": "ordr"}, 'unknown machine "ordr"'),
        ({"id": ""}, "id is missing"),
        ({"id": "i" * 256}, "id has 256 bytes"),
        ({"source": ""}, "from is missing"),
        ({"source": "new"}, 'no state "new"'),
        ({"to": "payed"}, 'no state "payed"'),
        ({"to": "shipped"}, 'no transition from "created" to "shipped"'),
        ({"version": 0}, "version is 0"),
        ({"version": 2**63 - 1}, "must be from 1"),
        ({"request_id": "a\tb"}, "request_id holds a control character"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_transition_names_its_cause_and_changes_nothing(client, id, fields, cause):
    create(client, "order", id)
    with refused("INVALID_ARGUMENT", cause):
        move(client, **{"machine": "order", "id": id, "source": "created", "to": "paid"} | fields)
    assert client.call("States.Get", machine="order", id=id).version == 1
