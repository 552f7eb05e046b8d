"""The examples, run as their first lines say."""

import sys

import pytest

from harness import build, free_port, run

EXAMPLES = build.ROOT / "client" / "examples"
TOKEN = "a-token-of-enough-length"


def python(daemon, scratch):
    run("protoc", "-I", build.ROOT / "proto", f"--python_out={scratch}", "firn/v1/ids.proto")
    script = EXAMPLES / "python" / "next_ids.py"
    return (sys.executable, script, daemon.grpc_address), {"PYTHONPATH": scratch}


def go(daemon, scratch):
    command = ("go", "run", EXAMPLES / "go" / "next_ids.go", daemon.http_url)
    return command, {"GOCACHE": scratch, "CGO_ENABLED": 0}


def node(daemon, scratch):
    return ("node", EXAMPLES / "node" / "next_ids.js", daemon.http_url), {}


@pytest.mark.parametrize(
    "example", [python, *(pytest.param(each, marks=pytest.mark.all) for each in (go, node))]
)
def test_an_example_prints_ids_or_the_daemons_refusal(lab, tmp_path, example):
    daemon = lab.daemon(lab.redis(), {"auth.tokens": TOKEN}, token=TOKEN)
    command, env = example(daemon, tmp_path)
    ids = run(*command, env=env | {"FIRN_TOKEN": TOKEN}, timeout=150).stdout.split()
    assert [daemon.nng.decode(id).kind for id in ids] == ["snowflake"] * 3 + ["business"] * 3
    assert len(set(ids)) == 6
    assert "UNAUTHENTICATED" in run(*command, env=env, status=1).stderr


@pytest.mark.all
def test_the_node_example_says_why_it_cannot_connect():
    script = EXAMPLES / "node" / "next_ids.js"
    assert "ECONNREFUSED" in run("node", script, f"http://127.0.0.1:{free_port()}", status=1).stderr


def test_the_order_service_does_not_store_a_refusal_that_settings_can_mend(lab):
    def create(daemon):
        command = build.program("example_orders"), lab.directory / "orders.db"
        return run(*command, env={"FIRN_SERVER": daemon.url}, input="r1 create ann\n").stdout

    redis = lab.redis(durable=True)
    config = (EXAMPLES / "orders" / "firnd.conf").read_text()
    configured = lab.daemon(redis, config=config, wait=False)
    assert create(lab.daemon(redis)).startswith('refused: unknown policy "orders"')
    assert create(configured.wait_ready()).startswith("created ")
