"""The metrics, and the alerts, dashboard and pages that name them."""

import json
import re
from pathlib import Path

import pytest
import yaml

from harness import build, run

MONITORING = build.ROOT / "deploy" / "monitoring"
RULES = yaml.safe_load((MONITORING / "alerts.yaml").read_text())["groups"][0]["rules"]
DASHBOARD = json.loads((MONITORING / "dashboard.json").read_text())
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]


@pytest.fixture(scope="module")
def exported(shared_lab):
    """/metrics, from a daemon that has been called."""
    settings = {"buckets.api.quota": 1}
    daemon = shared_lab.daemon(shared_lab.redis(durable=True), settings)
    daemon.nng.snowflakes()
    return daemon.http.get("/metrics").text


def test_every_metric_and_label_that_is_queried_is_exported(exported):
    for query in [rule["expr"] for rule in RULES] + QUERIES:
        names = re.findall(r"\b(?:firn|process)_\w+", query)
        samples = [re.search(rf"^{name}[{{ ].*", exported, re.M) for name in names]
        assert all(samples), query
        for labels in re.findall(r"\b(?:by|ignoring) \((.*?)\)", query):
            assert all(f'{label}="' in samples[0][0] for label in labels.split(", ")), query
        for label, value in re.findall(r'(\w+)!?=("\w+")', query):
            assert re.search(rf"^{names[0]}{{.*{label}={value}", exported, re.M), query


def test_the_manual_lists_exactly_the_exported_metrics(exported):
    page = (build.ROOT / "docs" / "monitoring.md").read_text()
    listed = re.findall(r"^\| `((?:firn|process)_\w+)", page, re.M)
    assert sorted(listed) == sorted(re.findall(r"^# TYPE (\w+)", exported, re.M))


def test_every_alert_has_a_test_and_a_section_in_the_runbook():
    runbook = (build.ROOT / "docs" / "runbook.md").read_text()
    tests = Path(__file__).with_name("alerts_test.yaml").read_text()
    for alert in (rule["alert"] for rule in RULES if "alert" in rule):
        assert f"### {alert}\n" in runbook and f"alertname: {alert}\n" in tests


@pytest.mark.all
def test_promtool_accepts_the_metrics(exported):
    run("promtool", "check", "metrics", input=exported)


@pytest.mark.all
def test_the_alerts_fire_when_they_should():
    run("promtool", "test", "rules", Path(__file__).with_name("alerts_test.yaml"))


@pytest.mark.all
def test_the_dashboard_is_valid_promql(tmp_path):
    queries = [query.replace("$__rate_interval", "5m") for query in QUERIES]
    rules = [{"record": f"panel{i}", "expr": query} for i, query in enumerate(queries)]
    (tmp_path / "rules.yaml").write_text(yaml.dump({"groups": [{"name": "x", "rules": rules}]}))
    run("promtool", "check", "rules", tmp_path / "rules.yaml")
