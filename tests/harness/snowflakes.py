"""Snowflake IDs of the default layout, read without the daemon's help."""

from collections import namedtuple

EPOCH_MS = 1288834974657
END_MS = EPOCH_MS + 2**41 - 1

Parts = namedtuple("Parts", "unix_ms slot sequence")


def unpack(id):
    return Parts((id >> 22) + EPOCH_MS, id >> 12 & 1023, id & 4095)


def lowest_at(unix_ms):
    return (int(unix_ms) - EPOCH_MS) << 22
