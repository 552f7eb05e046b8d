"""Checks on IDs of any kind, and names that no other test uses."""

import uuid
from collections import Counter


def fresh():
    """Valid as a counter's name, a key, a token and a request ID."""
    return f"n{uuid.uuid4().hex[1:]}"


def assert_unique(ids):
    assert ids, "there are no IDs to check"
    repeated = [id for id, times in Counter(ids).items() if times > 1]
    assert not repeated, f"{len(repeated)} of {len(ids)} IDs repeat, such as {repeated[:5]}"


def assert_increasing(ids):
    assert ids, "there are no IDs to check"
    falls = [(a, b) for a, b in zip(ids, ids[1:]) if b <= a]
    assert not falls, f"{len(falls)} of {len(ids)} IDs are out of order, such as {falls[:5]}"
