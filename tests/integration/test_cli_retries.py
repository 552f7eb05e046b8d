"""The firn command: once, requests, buckets and states."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import build, wait_for

SETTINGS = {
    "buckets.api.quota": 2,
    "buckets.api.period": "300d",
    "machines.order.initial": "created",
    "machines.order.transitions": ["created -> paid"],
    "guard.signing_keys": "a-signing-key-that-is-long-enough-to-use",
}
IN_PROGRESS, CONFLICT, ABANDONED, FAILED = 121, 122, 123, 125


@pytest.fixture(scope="module")
def configured(shared_lab):
    return shared_lab.daemon(shared_lab.redis(durable=True), SETTINGS)


@pytest.fixture
def job(lab):
    return ("--scope", "jobs", "--id", lab.directory.name)


def test_once_runs_one_of_many_and_replays_its_output_and_exit_code(shared, lab, job):
    script = r"echo >> runs; printf 'a\0b'; echo oops >&2; exit 3"

    def attempt(_):
        return shared.cli("once", *job, "--", "sh", "-c", script, status=3, cwd=lab.directory)

    with ThreadPoolExecutor(6) as pool:
        results = {(done.stdout, done.stderr) for done in pool.map(attempt, range(6))}
    assert results == {("a\0b", "oops\n")}
    assert (lab.directory / "runs").read_text() == "\n"
    shared.cli("once", *job, "--", "sh", "-c", script + " ", status=CONFLICT)


def test_once_passes_words_and_input_on_untouched(shared, job):
    command = ("--json", "--", "sh", "-c", 'cat; echo "$1"', "sh", "--help; $(false)")
    for outcome in ("acquired", "replay"):
        report = json.loads(shared.cli("once", *job, *command, input="in ").stdout)
        assert (report["outcome"], report["output"]) == (outcome, "in --help; $(false)\n")


def test_a_command_that_cannot_start_leaves_no_record(shared, job):
    assert "No such file" in shared.cli("once", *job, "--", "/nonesuch", status=127).stderr
    assert shared.cli("once", *job, "--", "echo", "ran").stdout == "ran\n"
    shared.cli("once", "--scope", "jobs", "--", "true", status=FAILED)


def test_a_killed_command_is_abandoned_until_it_is_taken_over(shared, lab, job):
    once = ("once", *job, "--claim", "1s", "--fingerprint", "same")
    command = [build.program("firn"), "--server", shared.url, *once]
    first = lab.process(*command, "--", "sh", "-c", "echo started; exec sleep 600")
    first.wait_for_log("started")
    shared.cli(*once, "--wait", 0, "--", "true", status=IN_PROGRESS)
    assert first.stop() == 128 + 15
    assert "--takeover" in shared.cli(*once, "--", "true", status=ABANDONED).stderr
    assert shared.cli(*once, "--takeover", "--", "printenv", "FIRN_ATTEMPT").stdout == "2\n"


def test_output_past_the_limit_is_shown_once_and_its_loss_is_reported(shared, job):
    command = ("once", *job, "--", "head", "-c", 1000000, "/dev/zero")
    first, replay = shared.cli(*command), shared.cli(*command)
    assert len(first.stdout) == 1000000 and 260000 < len(replay.stdout) <= 2**18
    assert "256 KiB" in first.stderr and "256 KiB" in replay.stderr


def test_the_result_is_stored_even_if_the_reader_goes_away(shared, job):
    command = ("once", *job, "--", "sh", "-c", "read line; echo $line")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([build.program("firn"), "-s", shared.url, *command], **pipes) as first:
        first.stdout.close()
        first.stdin.write(b"stored\n")
    assert shared.cli(*command).stdout == "stored\n"


def test_the_guards_steps(configured, job):
    def request(*words, **options):
        return json.loads(configured.cli("request", *words, *job, "--json", **options).stdout)

    begin = ("begin", "--fingerprint", "f")
    request("abort", "--owner", request(*begin)["owner"])
    owned = ("--owner", request(*begin, "--claim", "1ms")["owner"])
    wait_for(lambda: request("show")["state"] == "abandoned", "the claim to end")
    assert request("extend", *owned, "--claim", "1h")["claim_ms"] > 3500000
    assert request(*begin, status=7)["outcome"] == "in_progress"
    configured.cli("request", "complete", "-", *job, *owned, input="x" * (2**18 + 1), status=2)
    configured.cli("request", "complete", "no", *job, "--owner", "another", status=6)
    request("complete", "-", *owned, input="paid\n")
    assert configured.cli("request", *begin, *job, status=7).stdout.endswith("\n\npaid\n")
    assert configured.cli("once", *job, "--fingerprint", "f", "--", "false").stdout == "paid\n"
    assert len(set(configured.cli("request", "id", "--scope", "s", "-n", 3).stdout.split())) == 3


def test_buckets_and_states(configured, lab):
    bucket, order = ("api", lab.directory.name), ("order", lab.directory.name)
    assert "remaining: 0" in configured.cli("bucket", "take", *bucket, "--cost", 2).stdout
    assert "outcome: denied" in configured.cli("bucket", "take", *bucket, status=7).stdout
    configured.cli("bucket", "adjust", *bucket, "--quota", 9, "--period", "300d", "--for", "1h")
    assert "quota: 9" in configured.cli("bucket", "show", *bucket).stdout
    assert "quota: 2" in configured.cli("bucket", "restore", *bucket).stdout

    configured.cli("state", "show", *order, status=4)
    configured.cli("state", "create", *order)
    move = ("state", "move", *order, "created", "paid", "--request-id", "r")
    configured.cli(*move, "--if-version", 2, status=7)
    assert "replayed: no" in configured.cli(*move).stdout
    assert "replayed: yes" in configured.cli(*move).stdout
    assert "state: paid\nversion: 2" in configured.cli("state", "show", *order).stdout


def test_once_stores_its_result_after_an_outage_longer_than_the_timeout(shared, lab, job):
    proxy = lab.proxy(shared)
    once = ("once", *job, "--claim", "30s", "--fingerprint", "same")
    command = [build.program("firn"), "--server", proxy.address, "--timeout", "1s", *once]
    with subprocess.Popen(
        [*command, "--", "sh", "-c", "echo started; cat"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as first:
        assert first.stdout.readline() == b"started\n"
        proxy.cut()
        first.stdin.close()
        with pytest.raises(subprocess.TimeoutExpired):
            first.wait(2)
        proxy.heal()
        assert first.wait(30) == 0
    assert shared.cli(*once, "--", "false").stdout == "started\n"
