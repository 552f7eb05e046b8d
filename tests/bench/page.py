"""Writes a full run's table and chart into docs/."""

import os
import platform
import re
from datetime import date
from html import escape
from pathlib import Path

from harness import build, run

from .findings import Rate, figure

PAGE = build.ROOT / "docs" / "benchmarks.md"
CHART = PAGE.with_suffix(".svg")
RESULTS = re.compile(r"(?<=<!-- results -->\n).*(?=<!-- end of results -->)", re.DOTALL)

LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT, TOP = 250, 380, 26, 62
MET, SHORT, INK = "#2b7bba", "#d9822b", "#24292f"


def hardware():
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    redis = re.search(r"v=(\S+)", run(build.redis_server(), "--version").stdout)[1]
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    cores = len(os.sched_getaffinity(0))
    found = max(build.directory().glob("CMakeFiles/*/CMakeCCompiler.cmake"), key=os.path.getmtime)
    compiler = dict(re.findall(r'set\(CMAKE_C_COMPILER_(ID|VERSION) "(.*)"', found.read_text()))
    return (
        f"{cores} cores of {cpu[1] if cpu else platform.machine()}, {system}, "
        f"{compiler['ID']} C {compiler['VERSION']}, Redis {redis}"
    )


def table(findings):
    rows = [Rate.HEADINGS, ["---"] * len(Rate.HEADINGS), *(f.cells() for f in findings)]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _text(x, y, words, style=""):
    return f'<text x="{x:.0f}" y="{y}" {style}>{escape(words.replace("`", ""))}</text>'


def chart(rates):
    """One bar a rate, as a multiple of its target."""
    unit = BAR_WIDTH / max(1, *(rate.ratio / rate.target for rate in rates))
    width, height = LABEL_WIDTH + BAR_WIDTH + 150, TOP + ROW_HEIGHT * len(rates) + 14
    line = LABEL_WIDTH + unit
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'font-family="sans-serif" font-size="13" fill="{INK}">',
        '<rect width="100%" height="100%" fill="white"/>',
        _text(14, 24, "Each rate as a multiple of its target", 'font-size="15" font-weight="bold"'),
        _text(line, TOP - 12, "target", 'text-anchor="middle"'),
    ]
    for index, rate in enumerate(rates):
        y, multiple = TOP + ROW_HEIGHT * index, rate.ratio / rate.target
        end = max(LABEL_WIDTH + multiple * unit, line)
        parts += [
            _text(LABEL_WIDTH - 8, y + 14, rate.title, 'text-anchor="end"'),
            f'<rect x="{LABEL_WIDTH}" y="{y}" width="{multiple * unit:.0f}" height="18" '
            f'fill="{MET if rate.met else SHORT}"/>',
            _text(end + 6, y + 14, f"{multiple:.2f}x, {figure(rate.rate, '/s')}"),
        ]
    parts.append(f'<path d="M{line:.0f} {TOP - 6}V{height - 14}" stroke="{INK}"/>')
    return "\n".join([*parts, "</svg>\n"])


def write(findings):
    results = f"Measured on {date.today()}: {hardware()}.\n\n{table(findings)}\n"
    results += f"![Each rate as a multiple of its target]({CHART.name})\n"
    PAGE.write_text(RESULTS.sub(lambda _: results, PAGE.read_text()))
    CHART.write_text(chart([f for f in findings if isinstance(f, Rate)]))
