"""The example settings file, as people save it."""

import re

import pytest

from harness import build, firnd_check

EXAMPLE = (build.ROOT / "deploy" / "firnd.conf").read_text()
# Its last setting differs from the default, so that a file cut short would show.
SAMPLE = EXAMPLE.replace("1288834974657L", "1704067200000L") + 'slots = "512-767";\n'


def check(tmp_path, content, **options):
    (tmp_path / "firnd.conf").write_bytes(content)
    return firnd_check("--config", "firnd.conf", cwd=tmp_path, **options)


HARMLESS = {
    "clean": SAMPLE,
    "crlf": SAMPLE.replace("\n", "\r\n"),
    "bom": "\ufeff" + SAMPLE,
    "no last newline": SAMPLE.rstrip(),
    "last-line comment": SAMPLE + "# the end",
    "capital keys": re.sub(r"\w+ =", lambda key: key[0].upper(), SAMPLE),
    "other case in values": SAMPLE.replace('"UTC"', '"utc"').replace('"info"', '"INFO"'),
    "no L": SAMPLE.replace("000L", "000"),
    "quoted number": SAMPLE.replace("1704067200000L", '"1704067200000"'),
    "no semicolons": SAMPLE.replace(";", ""),
    "tabs and trailing spaces": SAMPLE.replace("    ", "\t").replace("\n", "  \n"),
    "trailing comma": SAMPLE.replace('"]', '",]'),
}

FAULTY = {
    "utf-16": (SAMPLE.encode("utf-16"), "save it as UTF-8"),
    "curly quotes": (SAMPLE.replace('"UTC"', "“UTC”").encode(), "straight double quotes"),
    "no quotes": (SAMPLE.replace('"UTC"', "UTC").encode(), "straight double quotes"),
    "lost quote": (SAMPLE.replace('"1h"', '"1h').encode(), "is not closed"),
    "no unit": (SAMPLE.replace('"1h"', "3600").encode(), "needs a unit"),
    "seconds": (SAMPLE.replace("000L", "").encode(), "if it is seconds"),
    "thousands": (SAMPLE.replace("1704067200000L", "1_704_067_200_000").encode(), "whole number"),
}


@pytest.mark.parametrize("way", HARMLESS)
def test_the_example_reads_the_same_however_it_is_saved(tmp_path, way):
    report = check(tmp_path, HARMLESS[way].encode()).stdout
    assert "epoch=1704067200000 " in report and "slots 512-767" in report
    assert "timezone: UTC" in report and "INV-" in report


@pytest.mark.parametrize("way", FAULTY)
def test_a_spoilt_example_names_the_cause(tmp_path, way):
    content, cause = FAULTY[way]
    message = check(tmp_path, content, status=1).stderr
    assert "firnd.conf" in message and cause in message


def test_a_misspelt_key_gets_its_line_and_the_nearest(tmp_path):
    line = SAMPLE[: SAMPLE.index("level =")].count("\n") + 1
    message = check(tmp_path, SAMPLE.replace("level =", "levle =").encode(), status=1).stderr
    assert f'firnd.conf:{line}: unknown setting "log.levle"; did you mean "log.level"?' in message


def test_the_examples_in_comments_work_too(lab, certificates):
    token = "token-for-the-example"
    (lab.directory / "tokens").write_text(token)
    (lab.directory / "redis-password").write_text("secret\r\n")
    text = re.sub(r"^( *)#(?=\S)", r"\1", EXAMPLE, flags=re.M)
    text = text.replace("/etc/firn", str(lab.directory))
    text = text.replace("512-767", "32-47").replace("{seq:5}", "{dc}-{seq:5}")  # for datacenter 1
    redis = lab.redis(durable=True, password="secret")
    url = f"redis://{redis.address}"
    daemon = lab.daemon(url, config=text, tls=certificates, token=token)
    assert daemon.http.ids("ticket", 1)[0].startswith("T")
    assert daemon.http.call("States.Create", machine="order", id="1").outcome == "created"
    assert daemon.http.call("Buckets.Take", policy="exports", key="k").outcome == "allowed"
