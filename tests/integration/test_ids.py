"""What each kind of ID looks like, batches, and bad requests."""

import re
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import assert_increasing, assert_unique, refused
from harness.snowflakes import lowest_at, unpack

MOST = 100_000
SHAPES = {
    "snowflake": r"[1-9]\d{18}",
    "time": r"20\d{26}",
    "business": r"20\d{6}-USER123-\d{4,}-[0-9A-HJKMNP-TV-Z]{4}",
    "uuid7": r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}",
    "uuid4": r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}",
}


def now_ms():
    return time.time_ns() // 1_000_000


def assert_even(ids, modulus):
    """Pearson's test, with a bound that fair IDs pass all but once in a billion runs."""
    seen, expected = Counter(id % modulus for id in ids), len(ids) / modulus
    statistic = sum((seen[i] - expected) ** 2 / expected for i in range(modulus))
    assert statistic < 2 * modulus + 50, f"uneven modulo {modulus}: {seen.most_common(4)}"


@pytest.mark.parametrize("kind", SHAPES)
def test_each_kind_has_its_shape(shared, kind):
    ids = shared.nng.ids(kind, 300, "USER123")
    assert len(ids) == 300
    assert [id for id in ids if not re.fullmatch(SHAPES[kind], id)] == []
    assert_unique(ids)


def test_a_request_may_leave_out_kind_and_count_or_type_the_kind_loosely(shared):
    (default,) = shared.nng.ids("", 0)
    assert re.fullmatch(SHAPES["snowflake"], default)
    assert re.fullmatch(SHAPES["uuid7"], shared.nng.ids(" UUID7\t")[0])


@pytest.mark.parametrize("kind", ["time", "uuid7"])
def test_kinds_that_hold_a_snowflake_sort_in_the_order_of_issue(shared, kind):
    assert_increasing([id for _ in range(5) for id in shared.nng.ids(kind, 5000)])


def test_a_snowflake_is_never_ahead_of_the_clock_and_seldom_far_behind(shared):
    ages = []
    for count in [1, MOST, 1, 5000] * 5:
        sent = now_ms()
        ids = shared.nng.snowflakes(count)
        assert unpack(ids[-1]).unix_ms <= now_ms() + 1
        ages.append(sent - unpack(ids[0]).unix_ms)
    assert sorted(ages)[len(ages) // 2] <= 100


@pytest.mark.threaded
def test_batches_of_every_size_from_many_threads_are_exact_and_unique(shared):
    sizes = [1, 4095, 4096, 4097] * 8 + [MOST] * 4
    with ThreadPoolExecutor(12) as pool:
        batches = list(pool.map(shared.nng.snowflakes, sizes))
    assert [len(batch) for batch in batches] == sizes
    for batch in batches:
        assert_increasing(batch)
    assert_unique([id for batch in batches for id in batch])


@pytest.mark.threaded
@pytest.mark.parametrize("kind", ["time", "business", "uuid7"])
def test_text_batches_from_many_threads_are_exact_and_unique(shared, kind):
    sizes = [1, 4095, 4096, 4097] * 3 + [MOST]
    with ThreadPoolExecutor(12) as pool:
        batches = list(pool.map(lambda size: shared.nng.ids(kind, size, "u"), sizes))
    assert [len(batch) for batch in batches] == sizes
    assert_unique([id for batch in batches for id in batch])


@pytest.mark.parametrize(
    "method, most",
    [("NextSnowflakes", MOST), ("NextIds", MOST), ("NextSnowflakeRuns", 2**24)],
)
def test_a_count_past_the_limit_is_refused_with_the_limit(shared, method, most):
    for count in (most + 1, 2**32 - 1):
        with refused("INVALID_ARGUMENT", str(most)):
            shared.nng.call(f"Ids.{method}", count=count)


def test_a_batch_too_large_for_a_reply_is_refused_with_the_limit(shared):
    with refused("INVALID_ARGUMENT", "4000000"):
        shared.nng.ids("business", MOST, "u" * 128)


def test_runs_add_up_to_the_count_and_do_not_overlap(shared):
    runs = shared.nng.call("Ids.NextSnowflakeRuns", count=1_000_000)
    assert sum(runs.counts) == 1_000_000
    ends = [first + count for first, count in zip(runs.firsts, runs.counts)]
    assert all(end <= first for end, first in zip(ends, runs.firsts[1:]))
    assert shared.nng.snowflakes()[0] >= ends[-1]


def test_a_batch_that_cannot_be_filled_by_its_deadline_is_an_error(lab):
    daemon = lab.daemon(lab.redis(), {"sequence_bits": 1, "max_slots": 1})
    with refused("DEADLINE_EXCEEDED"):
        daemon.client(timeout=0.3).snowflakes(MOST)
    assert len(daemon.nng.snowflakes(10)) == 10


@pytest.mark.parametrize("with_prefixes", [False, True])
@pytest.mark.parametrize("kind", ["business", "time", "uuid7"])
def test_text_runs_make_whole_ids_with_a_place_for_the_user(shared, kind, with_prefixes):
    reply = shared.nng.call("Ids.NextTextRuns", kind=kind, count=500, with_prefixes=with_prefixes)
    assert any(run.prefix for run in reply.runs) == with_prefixes
    user = b"USER123" if reply.has_user else b""
    ids = {
        run.prefix + row[: run.user_offset] + user + row[run.user_offset :]
        for run in reply.runs
        for row in (run.ids[at : at + run.width] for at in range(0, len(run.ids), run.width))
    }
    assert len(ids) == 500 and all(re.fullmatch(SHAPES[kind], id.decode()) for id in ids)


@pytest.mark.parametrize("count", [1, 2])
def test_ids_drawn_slowly_spread_evenly(shared, count):
    ids = []
    while len(ids) < 2048:
        ids += shared.nng.snowflakes(count)
        time.sleep(0.001)
    for modulus in (2, 16, 1024):
        assert_even(ids[::count], modulus)
        assert_even(ids, modulus)


def test_ids_drawn_by_one_command_each_spread_evenly(shared):
    ids = [int(shared.cli("next").stdout) for _ in range(100)]
    for modulus in (2, 16):
        assert_even(ids, modulus)


def test_ids_are_above_min_id_from_a_generator_that_is_still_running(lab):
    min_id = lowest_at(now_ms() + 2500) + 2**22 - 1
    assert lab.daemon(lab.redis(), {"min_id": min_id}).nng.snowflakes(MOST)[0] > min_id


def test_a_min_id_that_the_layout_cannot_pass_is_refused_with_the_reason(lab):
    min_id = lowest_at(now_ms() + 86_400_000)
    assert f"will not be above min_id {min_id}" in lab.failed_start(lab.redis(), {"min_id": min_id})


def test_a_daily_number_starts_at_one_and_widens_past_its_digits(lab):
    ids = lab.daemon(lab.redis()).nng.ids("business", 10_001, "u")
    assert [id.split("-")[2] for id in ids] == [f"{n:04}" for n in range(1, 10_002)]


def test_daily_numbering_goes_on_after_redis_forgets_it(lab):
    redis = lab.redis()
    daemon = lab.daemon(redis)
    ids = daemon.nng.ids("business", 500, "u")
    redis.client.flushall()
    daemon.wait_fresh()
    ids += daemon.nng.ids("business", MOST, "u")
    assert_increasing([int(id.split("-")[2]) for id in ids])


def test_a_daily_number_that_is_granted_twice_has_two_codes(lab):
    redis = lab.redis()
    daemon = lab.daemon(redis)
    before = daemon.nng.ids("business", 500, "u")
    redis.client.flushall()
    after = daemon.restart().nng.ids("business", 500, "u")
    assert [id[:-4] for id in before] == [id[:-4] for id in after]
    assert_unique(before + after)


def test_formats_from_the_settings_are_kinds(lab):
    formats = {
        "formats.invoice": "INV/{yyyy}/{MM}/{dd}/{seq:6}/{code}",
        "formats.link": "{snowflake}_{rand:10}",
    }
    daemon = lab.daemon(lab.redis(), formats)
    invoice, link = daemon.nng.ids("invoice")[0], daemon.nng.ids("Link")[0]
    assert re.fullmatch(r"INV/20\d\d/\d\d/\d\d/000001/\w{4}", invoice)
    assert re.fullmatch(r"\d{19}_[0-9A-Z]{10}", link)
    assert (daemon.nng.decode(invoice).kind, daemon.nng.decode(invoice).number) == ("invoice", 1)
    assert daemon.nng.decode(link).snowflake == int(link[:19])


def test_a_format_that_could_repeat_stops_the_daemon_from_starting(lab):
    log = lab.failed_start(lab.redis(), {"formats.weak": "{date}-{rand:4}"})
    assert "weak" in log and "could repeat" in log


@pytest.mark.parametrize("user", ["", "u" * 129, "张" * 43, "a\nb", "a\x1b[0m", "a\x7f", "a\x85"])
def test_a_bad_user_value_is_refused(shared, user):
    with refused("INVALID_ARGUMENT", "user"):
        shared.nng.ids("business", user=user)


def test_an_unknown_kind_is_refused_by_name(shared):
    with refused("NOT_FOUND", "snowflak"):
        shared.nng.ids("snowflak")


@pytest.mark.parametrize("kind", ["k" * 65, "two words", "{seq}", "a\nb"])
def test_a_kind_that_is_no_name_is_refused(shared, kind):
    with refused("INVALID_ARGUMENT"):
        shared.nng.ids(kind)
