"""Builds the simulation with some rules switched off, and checks what it then finds."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from rules import RULES

ROOT = Path(__file__).resolve().parents[2]


def patched_sources(names: list[str]) -> dict[str, str]:
    sources: dict[str, str] = {}
    for name in names:
        rule = RULES[name]
        source = sources.get(rule.path) or (ROOT / rule.path).read_text()
        if source.count(rule.text) != 1:
            sys.exit(f"the patch for {name} no longer applies to {rule.path}; update rules.py")
        sources[rule.path] = source.replace(rule.text, rule.replacement)
    return sources


def simulate(names: list[str], compiler: list[str], options: list[str]) -> str:
    """The patched files come before the libraries, so the linker never looks for the originals."""
    with tempfile.TemporaryDirectory() as directory:
        copies = []
        for path, source in patched_sources(names).items():
            copies.append(Path(directory, Path(path).name))
            copies[-1].write_text(source)
        program = Path(directory, "firn_sim")
        includes = [f"-I{ROOT / path}" for path in ("server", "proto", "tests/sim")]
        flags = ["-std=gnu23", "-O2", "-w", "-D_GNU_SOURCE", *includes, "-o", str(program)]
        subprocess.run([compiler[0], *flags, *copies, *compiler[1:]], check=True)
        output = subprocess.run([program, *options], stdout=subprocess.PIPE, text=True).stdout
    print(f"without {' and '.join(names) or 'nothing'}: {output}", end="")
    return output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rule", choices=RULES)
    parser.add_argument("compiler", nargs="+", help="the C compiler, then what it must link")
    arguments = parser.parse_args()
    rule = RULES[arguments.rule]
    if rule.covered_by or not rule.finding:
        if " 0 failed" not in simulate([arguments.rule], arguments.compiler, ["--seeds", "1000"]):
            sys.exit("the rule is needed after all")
    if rule.finding:
        search = ["--first", str(rule.first_seed), "--seeds", "100000", "--only", rule.finding]
        found = re.match(
            r"seed (\d+):", simulate([arguments.rule, *rule.covered_by], arguments.compiler, search)
        )
        if not found:
            sys.exit(f"no seed gave: {rule.finding}")
        if " 0 failed" not in simulate(
            [], arguments.compiler, ["--first", found[1], "--seeds", "1"]
        ):
            sys.exit("that seed fails with every rule in force too")


if __name__ == "__main__":
    main()
