"""From an ID to its parts, and from a span of time to its IDs."""

import uuid

import pytest

from harness import refused
from harness.snowflakes import EPOCH_MS, lowest_at, unpack


def test_a_span_brackets_exactly_the_ids_of_its_time(shared):
    ids = []
    while len(moments := sorted({unpack(id).unix_ms for id in ids})) < 5:
        ids += shared.nng.snowflakes(3000)
    start, end = moments[1], moments[-2]
    span = shared.nng.call("Ids.GetSpan", from_unix_ms=start, to_unix_ms=end)
    assert (span.lowest, span.highest) == (lowest_at(start), lowest_at(end + 1) - 1)
    inside = [id for id in ids if start <= unpack(id).unix_ms <= end]
    assert [id for id in ids if span.lowest <= id <= span.highest] == inside


def test_a_span_that_is_backwards_or_outside_the_layout_is_refused(shared):
    with refused("INVALID_ARGUMENT", "ends before it starts"):
        shared.nng.call("Ids.GetSpan", from_unix_ms=EPOCH_MS + 2000, to_unix_ms=EPOCH_MS + 1000)
    with refused("OUT_OF_RANGE", "outside"):
        shared.nng.call("Ids.GetSpan", from_unix_ms=-(2**63), to_unix_ms=5)


def test_a_js53_id_at_its_last_moment_survives_a_double(lab):
    daemon = lab.daemon(lab.redis(), {"layout": "js53"})
    highest = daemon.nng.call("Ids.GetSpan", from_unix_ms=0, to_unix_ms=2**62).highest
    assert highest == 2**53 - 1
    assert all(int(float(id)) == id for id in [highest, *daemon.nng.snowflakes(1000)])


def test_decode_reads_a_known_snowflake(shared):
    parts = shared.nng.decode(lowest_at(1_700_000_000_123) | 3 << 17 | 9 << 12 | 77)
    assert (parts.kind, parts.time) == ("snowflake", "2023-11-14T22:13:20.123Z")
    assert (parts.datacenter, parts.worker, parts.sequence) == (3, 9, 77)


@pytest.mark.parametrize("kind", ["snowflake", "time", "uuid7"])
def test_decode_finds_the_snowflake_in_an_id(shared, kind):
    before, id, after = shared.nng.snowflakes()[0], shared.nng.ids(kind)[0], shared.nng.snowflakes()
    parts = shared.nng.decode(id)
    assert parts.kind == kind and before < parts.snowflake < after[0]
    assert unpack(parts.snowflake).unix_ms == parts.unix_ms
    if kind == "uuid7":
        assert uuid.UUID(id).int >> 80 == parts.unix_ms


@pytest.mark.parametrize("user", ["张伟", "mary-jane", "a-0001-ABCD", "%s{seq}'\"", "u" * 128])
def test_a_user_value_comes_back_as_it_was_given(shared, user):
    id = shared.nng.ids("business", user=user)[0]
    parts = shared.nng.decode(id)
    assert id[9:].startswith(f"{user}-")
    assert (parts.kind, parts.user, parts.number) == ("business", user, int(id.split("-")[-2]))


@pytest.mark.parametrize("id", ["", "hello", "-5", str(2**63), "9" * 5000])
def test_what_is_no_id_cannot_be_decoded(shared, id):
    with refused("INVALID_ARGUMENT"):
        shared.nng.decode(id)
