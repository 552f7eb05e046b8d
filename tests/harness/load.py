"""Many callers: all at once, or drawing IDs in the background while a test causes trouble."""

import threading
from concurrent.futures import ThreadPoolExecutor

from .messages import RpcError
from .waiting import wait_for


def together(count, function):
    """The results of `function(i)` on `count` threads that start at once."""
    barrier = threading.Barrier(count)

    def run(index):
        barrier.wait()
        return function(index)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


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
        try:
            wait_for(lambda: self._bug or self._successes >= goal, f"{calls} calls to succeed")
        except AssertionError as timeout:
            raise timeout from (self.errors[-1] if self.errors else None)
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
