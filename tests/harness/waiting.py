"""Waiting on conditions."""

import time


def wait_for(condition, what="the condition", timeout=30, ignoring=(), interval=0.05):
    """Returns the first true value of `condition()`. Exceptions in `ignoring` count as false."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            last = condition()
            if last:
                return last
        except ignoring as error:
            last = error
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}; last saw {last!r}"
        time.sleep(interval)


def holds_for(seconds, condition, what="the condition", interval=0.05):
    """Asserts that `condition()` stays true."""
    deadline = time.monotonic() + seconds
    while True:
        assert condition(), f"{what} stopped holding"
        if time.monotonic() >= deadline:
            return
        time.sleep(interval)
