"""What deploy/Dockerfile says."""

import json
import re

from harness import build

PATH = build.ROOT / "deploy" / "Dockerfile"


def stages():
    """Each stage as a list of (instruction, argument), of which the first is FROM."""
    text = re.sub(r"^#.*\n|\\\n", "", PATH.read_text(), flags=re.M)
    return [re.findall(r"^([A-Z]+) (.*)", stage, re.M) for stage in re.split(r"\n(?=FROM )", text)]


class Image:
    """How the last stage says to run it."""

    def __init__(self):
        steps = dict(stages()[-1])
        self.variables = dict(pair.split("=", 1) for pair in steps["ENV"].split())
        self.user = steps["USER"]
        self.entrypoint = json.loads(steps["ENTRYPOINT"])
