"""Large stored responses, which a small request can ask for many times over."""

import pytest

from harness import RpcError, build, together, wait_for
from harness.retries import CONFIG, LARGEST_RESPONSE, Request, resending

CACHED_RESPONSE = 250 << 10


def begin_of(request):
    return {"begin": request.names | {"fingerprint": "pay 5"}}


@pytest.mark.parametrize("size", [CACHED_RESPONSE, LARGEST_RESPONSE], ids=["cached", "uncached"])
def test_a_batch_of_large_replays_stays_within_one_reply(tools, size):
    client = tools[0].grpc
    begin = begin_of(Request(client).finish(bytes(size)))
    hits = tools[0].metric("firn_guard_cache_lookups_total", result="hit")
    too_many = client.call("Requests.Batch", operations=[begin] * 13).results
    assert all(r.status == 8 and "alone" in r.message for r in too_many)
    results = client.call("Requests.Batch", operations=[begin] * 12).results
    assert [len(r.begin.response) for r in results] == [size] * 12
    gained = tools[0].metric("firn_guard_cache_lookups_total", result="hit") - hits
    assert gained == (25 if size == CACHED_RESPONSE else 0)


def test_replays_of_every_size_keep_their_places_in_a_batch(tools):
    sizes = [0, 9000, 9000, 5, 15_000, 7000, 1] * 25
    responses = [bytes([index]) * size for index, size in enumerate(sizes)]
    operations = [begin_of(Request(tools[0].nng).finish(response)) for response in responses]
    operations.insert(3, begin_of(Request(None)))
    results = list(tools[1].nng.call("Requests.Batch", operations=operations).results)
    assert results.pop(3).begin.outcome == "acquired"
    assert [(r.begin.outcome, r.begin.response) for r in results] == [
        ("replay", response) for response in responses
    ]


@pytest.mark.parametrize(
    "size, callers, each",
    [(LARGEST_RESPONSE, 400, 1), (LARGEST_RESPONSE, 40, 11), (CACHED_RESPONSE, 40, 11)],
    ids=["singly", "in batches", "from the cache"],
)
def test_a_storm_of_large_replays_takes_little_memory(lab, size, callers, each):
    """100 MB are asked for while Redis is held up, each caller also having something new."""
    redis = lab.redis(durable=True)
    daemon = lab.daemon(redis, {"redis.timeout": "30s"}, config=CONFIG)
    client = daemon.client("nng", timeout=30)
    begins = [begin_of(Request(client).finish(bytes(size)))] * each

    def asked():
        return sum(
            daemon.metric("firn_guard_cache_lookups_total", result=r) for r in ("hit", "miss")
        )

    def call(index):
        if index == callers:
            try:
                return wait_for(lambda: asked() > callers * (each + 1), "every call to arrive")
            finally:
                redis.resume()
        operations = [*begins, begin_of(Request(None))]
        results = client.call("Requests.Batch", operations=operations).results
        return [len(r.begin.response) for r in results]

    redis.pause()
    assert together(callers + 1, call)[:-1] == [[size] * each + [0]] * callers
    assert build.sanitizer() or daemon.peak_memory_bytes() < 60e6


@pytest.mark.parametrize("fault", ["redis dies", "daemon stops"])
def test_replays_that_wait_their_turn_end_with_a_fault(lab, fault):
    redis = lab.redis(durable=True)
    daemon = lab.daemon(redis, config=CONFIG)
    done = Request(daemon.nng).finish(bytes(LARGEST_RESPONSE))

    def call(index):
        if index == 0:
            wait_for(lambda: daemon.metric("firn_guard_begins_total", outcome="replay"))
            if fault == "redis dies":
                redis.kill()
            else:
                assert daemon.stop() == 0
            return
        try:
            for result in done.client.call(
                "Requests.Batch", operations=[begin_of(done)] * 12
            ).results:
                assert result.status in (2, 14) or len(result.begin.response) == LARGEST_RESPONSE
        except (RpcError, OSError):
            assert fault == "daemon stops"

    together(30, call)
    if fault == "redis dies":
        redis.start()
        assert len(resending(done.begin).response) == LARGEST_RESPONSE
