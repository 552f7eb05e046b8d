"""What a run finds, and how figures are written."""

from dataclasses import dataclass

PREFIXES = ((1e9, "G"), (1e6, "M"), (1e3, "k"), (1, ""), (1e-3, "m"), (1e-6, "µ"), (1e-9, "n"))


def figure(value, unit):
    """Three digits: "312 M/s", "4.10 ms", "7.85 MB", "0.12%"."""
    if unit in ("%", "x"):
        return f"{value:.2f}{unit}"
    if not unit:
        return f"{value:,.0f}"
    scale, prefix = next((pair for pair in PREFIXES if value >= pair[0] * 0.9995), PREFIXES[-1])
    return f"{f'{value / scale:#.3g}'.rstrip('.')} {prefix}{unit}"


@dataclass
class Rate:
    """A rate beside its baseline's. `ratio` is the median of the rounds' ratios."""

    title: str
    rate: float
    baseline: str
    baseline_rate: float
    ratio: float
    target: float
    peer: str
    peer_rate: float

    HEADINGS = ("Work", "Firn", "Baseline", "Ratio", "Target", "Met", "Best peer (not in this run)")

    @property
    def met(self):
        return self.ratio >= self.target

    def cells(self):
        return (
            self.title,
            figure(self.rate, "/s"),
            f"{self.baseline}, {figure(self.baseline_rate, '/s')}",
            f"{self.ratio:.2f}",
            f"{self.target:g}",
            "yes" if self.met else "NO",
            f"{self.peer}, {figure(self.peer_rate, '/s')}" if self.peer_rate else self.peer,
        )


@dataclass
class Reading:
    """A figure that must stay at or under `limit`, if it has one."""

    title: str
    value: float
    unit: str
    limit: float = None

    @property
    def met(self):
        return self.limit is None or self.value <= self.limit

    def cells(self):
        limited = self.limit is not None
        target = f"at most {figure(self.limit, self.unit)}" if limited else ""
        verdict = ("yes" if self.met else "NO") if limited else ""
        return self.title, figure(self.value, self.unit), "", "", target, verdict, ""
