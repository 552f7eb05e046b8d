"""Reads what recorders wrote, and looks for duplicates in it."""

import struct
from dataclasses import dataclass, field

SEQUENCE_BITS = 12


@dataclass
class Tally:
    count: int = 0
    duplicates: int = 0
    examples: list = field(default_factory=list)

    def note(self, example, duplicates=1):
        self.duplicates += duplicates
        if len(self.examples) < 3:
            self.examples.append(example)


def read_runs(path):
    """The pairs (first, one past the last). It may be called while the file is being written."""
    data = path.read_bytes()
    return struct.iter_unpack("qq", data[: len(data) - len(data) % 16])


def tally_runs(runs):
    tally, reached = Tally(), 0
    for first, end in sorted(runs):
        tally.count += end - first
        if first < reached:
            tally.note(first, min(end, reached) - first)
        reached = max(reached, end)
    return tally


def tally_lines(paths, key=lambda line: line):
    tally, seen = Tally(), set()
    for path in paths:
        for line in path.read_bytes().splitlines():
            tally.count += 1
            if key(line) in seen:
                tally.note(line.decode())
            seen.add(key(line))
    return tally


def tally(kind, paths):
    if kind == "snowflake":
        return tally_runs(run for path in paths for run in read_runs(path))
    if kind == "time":
        return tally_lines(paths, key=lambda line: line[:-4])  # random digits would hide a repeat
    return tally_lines(paths)


def shared_milliseconds(paths):
    """How often two daemons, one to a file, stamped the same millisecond of the same slot.

    That is a broken lease even where their sequence numbers happened not to meet.
    """
    seen, shared = set(), 0
    for path in paths:
        own = {id >> SEQUENCE_BITS for first, end in read_runs(path) for id in (first, end - 1)}
        shared += len(own & seen)
        seen |= own
    return shared
