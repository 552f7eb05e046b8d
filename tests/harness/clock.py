"""A wall clock that a test can set, for any number of processes, through libfaketime."""

import time
from datetime import datetime
from pathlib import Path


def _library():
    found = sorted(Path("/usr").glob("lib*/*/faketime/libfaketimeMT.so.1"))
    found += sorted(Path("/usr").glob("lib*/faketime/libfaketimeMT.so.1"))
    assert found, "libfaketime is not installed"
    return found[0]


class Clock:
    """It runs at the real rate, `offset` seconds ahead. Monotonic clocks are left alone."""

    def __init__(self, path):
        self._path = Path(path)
        self.set_offset(0)

    def set_offset(self, seconds):
        self.offset = seconds
        draft = self._path.with_suffix(".new")
        draft.write_text(f"{seconds:+.6f}\n")
        draft.replace(self._path)

    def step(self, seconds):
        self.set_offset(self.offset + seconds)

    def set(self, moment):
        """`moment` is Unix seconds, or text such as "2028-02-29T12:00:00+07:00"."""
        if isinstance(moment, str):
            moment = datetime.fromisoformat(moment).timestamp()
        self.set_offset(moment - time.time())

    def travel(self, moment, *daemons):
        """`set`, for a clock that Redis and `daemons` share. Waits for cluster time to follow."""
        self.set(moment)
        for daemon in daemons:
            daemon.wait_status(lambda status: abs(status.clock_difference_ms) < 50, "the new time")

    def now(self):
        return time.time() + self.offset

    def environment(self):
        return {
            "LD_PRELOAD": str(_library()),
            "FAKETIME_TIMESTAMP_FILE": self._path,
            "FAKETIME_NO_CACHE": 1,
            "FAKETIME_DONT_FAKE_MONOTONIC": 1,
            "FAKETIME_FORCE_MONOTONIC_FIX": 0,
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }
