"""Firn's benchmarks. docs/benchmarks.md gives the method."""

import argparse
import sys
import time
from fnmatch import fnmatch
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[1])

from bench import page, rates, readings  # noqa: E402
from bench.findings import Rate  # noqa: E402
from bench.soak import soak  # noqa: E402
from bench.stage import Stage  # noqa: E402
from bench.survey import survey  # noqa: E402

MEASUREMENTS = {row.name: row.measure for row in rates.ROWS} | readings.READINGS
LAYOUT = "{:<60}{:>11}  {:<24}{:>7}  {:<17}{}"


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="./dev bench", description=__doc__, epilog=f"Rows: {', '.join(MEASUREMENTS)}."
    )
    parser.add_argument("names", nargs="*", metavar="ROW", help="a name, or a pattern: 'grpc-*'")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--brief", action="store_true", help="short rounds, for tuning")
    mode.add_argument("--write", action="store_true", help="put a full run's results in docs/")
    mode.add_argument(
        "--survey",
        action="store_true",
        help="every feature through every interface, ranked; a ROW is then like 'uuid7/*/http/*'",
    )
    mode.add_argument(
        "--soak", nargs="?", const=15, type=float, metavar="MINUTES", help="a mixed load (15)"
    )
    arguments = parser.parse_args()
    if arguments.names and (arguments.write or arguments.soak is not None):
        parser.error("--write and --soak take no rows")
    for pattern in [] if arguments.survey else arguments.names:
        if not any(fnmatch(name, pattern) for name in MEASUREMENTS):
            parser.error(f"no row matches {pattern!r}; there are {', '.join(MEASUREMENTS)}")
    return arguments


def measure(stage, patterns):
    start, findings = time.monotonic(), []
    print(f"{page.hardware()}\n\n{LAYOUT.format(*Rate.HEADINGS)}")
    for name, measurement in MEASUREMENTS.items():
        if any(fnmatch(name, pattern) for pattern in patterns):
            for finding in measurement(stage):
                findings.append(finding)
                print(
                    LAYOUT.format(*(cell.replace("`", "") for cell in finding.cells())), flush=True
                )
    short = sum(not finding.met for finding in findings)
    print(f"\n{short or 'None'} short of the target, in {time.monotonic() - start:.0f} s.")
    return findings


def main():
    arguments = parse_arguments()
    with Stage(arguments.brief) as stage:
        if arguments.survey:
            return 0 if survey(stage, arguments.names) else 1
        if arguments.soak is not None:
            return 0 if soak(stage, arguments.soak) else 1
        findings = measure(stage, arguments.names or ["*"])
    if arguments.write:
        page.write(findings)
    return 0


if __name__ == "__main__":
    sys.exit(main())
