"""The status page, and pages of other origins, in a real browser."""

import json
import sys

import pytest

from harness import build, free_port, wait_for
from harness.browser import Browser

pytestmark = pytest.mark.all

TOKEN = "status-page-0123456789"
MARKUP = "<img src=x>张伟"


def decode(browser, id):
    browser.evaluate(f"document.querySelector('#id').value = {json.dumps(id)}")
    browser.evaluate("document.querySelector('button').click()")
    return wait_for(lambda: browser.text("#decoded") + browser.text("#fault"))


def test_it_shows_the_daemon_and_its_peers_and_decodes(lab):
    redis = lab.redis()
    peer = lab.daemon(redis, {"min_slots": 3}, wait=False)
    daemon = lab.daemon(redis, {"auth.tokens": TOKEN}, token=TOKEN)
    peer.wait_ready()
    browser = Browser(lab)
    browser.visit(f"http://me:{TOKEN}@{daemon.http_address}/")

    wait_for(lambda: f"{peer.name}\t3\t" in browser.text("#holders"))
    assert f"{daemon.name} (this one)\t1\t{daemon.status().slots[0]}" in browser.text("#holders")
    squares = "['i', '.own', '.other'].map(c => document.querySelectorAll('#map ' + c).length)"
    assert browser.evaluate(squares) == [1024, 1, 3]
    assert "Ready" in browser.text("#state") and "Lag" in browser.text("#facts")
    snowflake = daemon.http.snowflakes(1234)[0]
    wait_for(lambda: "snowflake\t{snowflake}\t1,234\t" in browser.text("#kinds"))

    assert "nonsense" in decode(browser, "nonsense")
    assert MARKUP in decode(browser, daemon.http.ids("business", user=MARKUP)[0])
    assert browser.evaluate("document.images.length") == 0
    decoded = decode(browser, f" {snowflake} ")
    assert daemon.http.decode(snowflake).time in decoded and daemon.name in decoded
    browser.screenshot(build.directory() / "status-page.png")

    redis.kill()
    wait_for(lambda: "not available" in browser.text("#pool") and browser.text("#problem"))
    assert "Ready" in browser.text("#state")
    assert daemon.http.decode(snowflake).time in decode(browser, str(snowflake))
    daemon.stop()
    wait_for(lambda: "No answer" in browser.text("#state"))


def test_a_page_on_another_origin_uses_up_no_ids(lab):
    daemon = lab.daemon(lab.redis())
    port = free_port()
    server = lab.process(
        *(sys.executable, "-u", "-m", "http.server", "-b", "127.0.0.1", "-d", lab.directory, port)
    )
    server.wait_for_log("Serving")
    browser = Browser(lab, "--host-resolver-rules=MAP rebound.test 127.0.0.1")
    ask_three_ways = f"""(async (url) => {{
        await fetch(url, {{ mode: "no-cors", referrerPolicy: "no-referrer" }}).catch(String);
        await fetch(url, {{ mode: "no-cors", method: "POST", body: "{{}}" }}).catch(String);
        await new Promise((onerror) => Object.assign(new Image(), {{ onerror, src: url }}));
    }})("{daemon.http_url}/v1/ids/uuid4")"""

    browser.visit(f"http://localhost:{port}/")
    browser.evaluate(ask_three_ways)
    daemon.wait_for_log("another origin")
    for alias in ("0.0.0.0", "[::ffff:127.0.0.1]"):  # a browser sends these no Sec-Fetch-Site
        browser.evaluate(ask_three_ways.replace("127.0.0.1", alias))
    browser.visit(f"http://rebound.test:{daemon.http_port}/")
    assert browser.evaluate("fetch('/v1/ids/uuid4').then((answer) => answer.status)") == 403
    assert not daemon.metric("firn_ids_total", kind="uuid4")

    browser.visit(f"{daemon.http_url}/healthz")
    browser.evaluate(ask_three_ways)
    assert daemon.metric("firn_ids_total", kind="uuid4") == 3
