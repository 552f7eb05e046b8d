"""The benchmarks' own tools: they count what happened, and never count a failure."""

from xml.etree import ElementTree

import pytest

from bench import calls, drivers, page
from bench.findings import Rate, Reading
from bench.stage import Stage


@pytest.fixture
def stage():
    with Stage() as stage:
        yield stage


def test_the_load_generator_counts_what_the_daemon_issued(stage, shared, transport):
    def issued():
        return shared.metric("firn_ids_total", kind="uuid4") or 0

    before = issued()
    result = drivers.load(stage, shared, transport, calls.ids("uuid4", 900), 0.1, 3, depth=2)
    assert issued() - before == result.operations * 900 > 0


def test_the_load_generator_stops_at_a_refusal(stage, shared, transport):
    with pytest.raises(AssertionError, match="the reply above is a failure"):
        drivers.load(stage, shared, transport, calls.snowflakes(100_001), 0.1, 1)


def test_results_replace_the_last_ones_on_the_page(tmp_path, monkeypatch):
    copy = tmp_path / page.PAGE.name
    copy.write_text(page.PAGE.read_text())
    monkeypatch.setattr(page, "PAGE", copy)
    monkeypatch.setattr(page, "CHART", tmp_path / page.CHART.name)
    page.write([Rate("Earlier", 1e6, "redis", 1e6, 1, 2, "none", None)])
    page.write([Rate("A <b>", 999.9e3, "redis", 5e5, 2, 1, "peer", 4.1e6), Reading("B", 3, "s", 2)])
    text = copy.read_text()
    assert "| A <b> | 1.00 M/s | redis, 500 k/s | 2.00 | 1 | yes | peer, 4.10 M/s |" in text
    assert "| at most 2.00 s | NO |" in text and "Earlier" not in text and "## Method" in text
    assert "A <b>" in ElementTree.parse(page.CHART).getroot().itertext()
