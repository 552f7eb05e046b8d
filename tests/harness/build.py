"""Where the programs under test are."""

import os
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def directory():
    return Path(os.environ.get("FIRN_TEST_BUILD", ROOT / "build" / "release")).resolve()


def program(name):
    path = directory() / "bin" / name
    assert path.exists(), f"{path} has not been built"
    return path


def sanitizer():
    """The build's -fsanitize= value, or an empty string."""
    cache = (directory() / "CMakeCache.txt").read_text()
    return re.search(r"^FIRN_SANITIZE:\w+=(.*)$", cache, re.MULTILINE)[1]


def redis_server():
    return os.environ.get("FIRN_TEST_REDIS_SERVER", "redis-server")
