"""Callers that keep drawing IDs in the background while a test causes trouble."""

import threading
from collections import Counter

from .messages import RpcError
from .waiting import wait_for


def assert_unique(ids):
    assert ids, "there are no IDs to check"
    repeated = [id for id, times in Counter(ids).items() if times > 1]
    assert not repeated, f"{len(repeated)} of {len(ids)} IDs repeat, such as {repeated[:5]}"


def assert_increasing(ids):
    assert ids, "there are no IDs to check"
    falls = [(a, b) for a, b in zip(ids, ids[1:]) if b <= a]
    assert not falls, f"{len(falls)} of {len(ids)} IDs are out of order, such as {falls[:5]}"


class Load:
    """Calls `draw`, which returns a list, on a thread, and collects `ids` and `errors`."""

    def __init__(self, draw, interval=0.02):
        self.ids = []
        self.errors = []
        self._successes = 0
        self._bug = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(draw, interval), daemon=True)
        self._thread.start()

    def advance(self, calls=3):
        """Waits for that many more calls to succeed."""
        goal = self._successes + calls
        wait_for(lambda: self._bug or self._successes >= goal, f"{calls} calls to succeed")
        if self._bug:
            raise self._bug

    def close(self):
        self._stopping.set()
        self._thread.join()
        if self._bug:
            raise self._bug

    def _run(self, draw, interval):
        while not self._stopping.wait(interval):
            try:
                self.ids += draw()
                self._successes += 1
            except (RpcError, OSError) as error:
                self.errors.append(error)
            except BaseException as bug:
                self._bug = bug
                return
