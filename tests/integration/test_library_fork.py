"""libfirn in forked children, where nng cannot run."""

import pytest

from harness import assert_increasing, assert_unique, build
from harness.library import connect


@pytest.mark.parametrize("drawn_first", [0, 5000], ids=["opened", "cache_filled"])
@pytest.mark.parametrize("call", ["next", "text"])
def test_children_and_their_parent_share_no_id(shared, lab, drawn_first, call):
    client = connect(lab, shared, max_age_ms=60000)
    fields = {"kind": "business", "user": "U"}
    ids = client.call(call, count=drawn_first, **fields)
    for drawn in client.spread("children", 8, call, count=2000, **fields):
        assert len(drawn) == 2000
        ids += drawn
    assert_unique(ids + client.call(call, count=2000, **fields))


def test_a_child_has_threads_and_children_of_its_own(shared, lab):
    client = connect(lab, shared, max_age_ms=60000)
    ids = client.next(5000)
    client.driver.become_child()
    ids += client.next(5000)
    for place in ("threads", "children"):
        for drawn in client.spread(place, 4, "next", count=5000):
            ids += map(int, drawn)
    assert_unique(ids + client.next(5000))


def test_a_fork_amid_calls_leaves_no_lock_held(shared, lab):
    if build.sanitizer():
        pytest.skip("the sanitizers' own allocator is not safe across such a fork")
    drawn = connect(lab, shared).spread("children_while_busy", 50, "next", count=100)
    assert len(drawn) == 50
    assert_unique([id for ids in drawn for id in ids])


def test_parent_and_child_reach_a_unix_socket(lab):
    url = f"ipc://{lab.path('socket')}"
    lab.daemon(lab.redis(), {"listen": url})
    client = connect(lab, url)
    ids = client.next(100)
    client.driver.become_child()
    assert_increasing(ids + client.next(100))
    assert len(client.call("texts", kind="uuid4", count=50000)) == 50000
