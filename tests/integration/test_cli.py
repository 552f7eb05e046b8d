"""The firn command: IDs, status and counters."""

import json
import os
import pty
import re
import subprocess
from datetime import datetime

import pytest

from harness import assert_increasing, assert_unique, build, free_port, run
from harness.process import environment
from harness.snowflakes import lowest_at, unpack


def firn(*args, **options):
    return run(build.program("firn"), *args, **options)


def fields(text):
    return dict(re.findall(r"^(\w+): (.*)$", text, re.MULTILINE))


def start(daemon, *args, **options):
    command = [build.program("firn"), "--server", daemon.url, *map(str, args)]
    return subprocess.Popen(command, env=environment(), **options)


def test_next_prints_exactly_the_count(shared):
    assert re.fullmatch(r"\d{19}\n", shared.cli("next").stdout)
    assert shared.cli("next", "-n", 0).stdout == ""
    (before,) = shared.nng.snowflakes()
    ids = [int(line) for line in shared.cli("next", " Snowflake", "-n", "100_001").stdout.split()]
    assert len(ids) == 100001
    assert_increasing([before, *ids, *shared.nng.snowflakes()])
    for kind in ("time", "business", "uuid7", "uuid4"):
        ids = shared.cli("next", kind, "--count=20000", "--user", "张伟").stdout.splitlines()
        assert len(ids) == 20000
        assert_unique(ids)


@pytest.mark.parametrize("count", [0, 1, 5000])
def test_next_prints_json(shared, count):
    ids = json.loads(shared.cli("next", "-n", count, "--json").stdout)["ids"]
    assert len(ids) == count and all(id.isdigit() for id in ids)
    user = 'a"b\\c'
    done = shared.cli("--json", "next", "business", "-n", count, "-u", user)
    assert [id.split("-")[1] for id in json.loads(done.stdout)["ids"]] == [user] * count


def test_a_long_run_streams_in_constant_memory_and_ends_with_its_reader(shared):
    def peak_kib():
        return int(re.search(r"VmHWM:\s*(\d+)", open(f"/proc/{child.pid}/status").read())[1])

    with start(
        shared, "next", "-n", 10**12, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        child.stdout.read(20 << 20)
        early = peak_kib()
        for _ in range(8):
            assert len(child.stdout.read(10 << 20)) == 10 << 20
        assert peak_kib() < early + 20000
        child.stdout.close()
        assert child.stderr.read() == b""


def test_a_full_disk_is_an_error(shared):
    with open("/dev/full", "w") as full:
        child = start(shared, "next", "-n", 10**12, stdout=full, stderr=subprocess.PIPE)
        assert b"No space left" in child.communicate(timeout=60)[1]
    assert child.returncode == 1


def test_progress_is_shown_on_a_terminal(shared):
    ours, theirs = pty.openpty()
    with start(shared, "next", "-n", 10**12, stdout=subprocess.DEVNULL, stderr=theirs) as child:
        os.close(theirs)
        try:
            assert re.search(rb"0% +\d+ IDs .* a second", os.read(ours, 1000))
        finally:
            child.kill()
            os.close(ours)


def test_decode_names_the_time_and_the_instance(shared):
    (id,) = shared.nng.snowflakes()
    shown = fields(shared.cli("decode", id).stdout)
    assert (shown["kind"], shown["instance"]) == ("snowflake", shared.name)
    assert int(shown["unix_ms"]) == unpack(id).unix_ms
    assert json.loads(shared.cli("decode", id, "--json").stdout)["snowflake"] == str(id)

    (order,) = shared.nng.ids("business", user="ann")
    shown = fields(shared.cli("decode", order).stdout)
    assert shown["user"] == "ann" and "worker" not in shown


def test_decode_reads_lines_as_people_save_them_and_passes_over_bad_ones(shared):
    first, second = shared.nng.snowflakes(2)
    saved = f"\ufeff{first}\r\n\r\nnot-an-id\r\n {second} "
    done = shared.cli("decode", "--json", input=saved, status=2)
    decoded = [json.loads(line)["snowflake"] for line in done.stdout.splitlines()]
    assert decoded == [str(first), str(second)]
    assert json.loads(done.stderr)["error"]["status"] == "INVALID_ARGUMENT"


def test_decode_drops_no_input_in_silence(shared):
    first, second = shared.nng.snowflakes(2)
    done = shared.cli("decode", input=f"{'1' * 5000}\n{first}\n{second}\0{second}", status=2)
    assert re.findall(r"^id: (.*)", done.stdout, re.MULTILINE) == [str(first)]
    assert "line 1 is too long" in done.stderr and "line 3 holds a NUL" in done.stderr


def test_span_reads_dates_times_and_milliseconds(shared):
    def expected(first, last):
        from_ms, to_ms = (
            round(datetime.fromisoformat(t).timestamp() * 1000) for t in (first, last)
        )
        return f"{lowest_at(from_ms)} {lowest_at(to_ms + 1) - 1}\n"

    day = expected("2024-02-29T00:00:00+00:00", "2024-02-29T23:59:59.999+00:00")
    assert shared.cli("span", "2024-02-29").stdout == day
    assert shared.cli("span", "2024-02-29 07:00+07:00", "2024-02-29t23:59:59.9999z").stdout == day
    assert shared.cli("span", 1709164800000, "2024-02-29T18:29:59.999-05:30").stdout == day
    assert json.loads(shared.cli("span", "2024-02-29", "now", "--json").stdout)["lowest"] in day

    mistakes = {"2023-02-29": "not a date", "2024-02-29T10:00": "offset", "1709164800": "seconds"}
    for moment, mention in mistakes.items():
        assert mention in shared.cli("span", moment, status=2).stderr


def test_status_covers_every_listed_daemon(shared, lab):
    shown = shared.cli("status").stdout
    assert fields(shown)["ready"] == "yes" and re.search(
        r"^business +\{date\}", shown, re.MULTILINE
    )
    assert re.search(r"^uuid4 .* unlimited ", shown, re.MULTILINE)
    assert shared.name in shared.cli("slots").stdout

    unready = lab.daemon(f"redis://127.0.0.1:{free_port()}", wait=False)
    done = firn("status", "--json", "-s", f"{unready.url},{shared.url}", "--timeout=30s", status=3)
    assert [json.loads(line)["ready"] for line in done.stdout.splitlines()] == [False, True]


def test_status_reads_its_options_once(shared, certificates):
    shared.cli("status", "--token-file", "/dev/stdin", input="a-token-from-a-pipe")
    mixed = f"{shared.url},tls+tcp://127.0.0.1:{free_port()}"
    done = firn("status", "-s", mixed, "--ca-file", certificates.ca, "--timeout=2s", status=3)
    assert fields(done.stdout)["ready"] == "yes"


def test_bench_reports_what_it_drew(shared):
    brief = ("--warm-up", 0, "--duration", "300ms")
    report = json.loads(shared.cli("bench", "uuid7", *brief, "--threads", 2, "--json").stdout)
    assert (report["kind"], report["threads"]) == ("uuid7", 2) and report["seconds"] >= 0.3
    assert report["ids_per_second"] == pytest.approx(int(report["ids"]) / report["seconds"])
    assert fields(shared.cli("bench", *brief).stdout)["kind"] == "snowflake"
    shared.cli("bench", "nonesuch", status=4)


def test_a_counter_is_created_drawn_from_raised_and_listed(shared):
    create = ("counter", "create", "tickets", "--start", 0, "--step", 5, "--template", "T{seq}")
    assert fields(shared.cli(*create, "--uncached").stdout)["uncached"] == "yes"
    shared.cli(*create, status=6)
    assert shared.cli("next", "tickets", "-n", 2).stdout == "T0\nT5\n"
    shared.cli("counter", "raise", "tickets", 1000)
    assert shared.cli("next", "TICKETS").stdout == "T1005\n"
    assert json.loads(shared.cli("counter", "show", "tickets", "--json").stdout)["next"] == "1010"
    assert re.search(r"^tickets +0 +5 +never +yes", shared.cli("counter", "list").stdout, re.M)
    shared.cli("counter", "show", "nonesuch", status=4)


@pytest.mark.parametrize(
    "words, mention",
    [
        ("nxt", "unknown command"),
        ("counter", "create, raise, show, list"),
        ("next --cuont 3", "unknown option --cuont"),
        ("next -n", "needs a value"),
        ("next -n -1", "whole number"),
        ("next -n 1,000", "plain digits"),
        ("next -n 99999999999999999999", "whole number"),
        ("next -n 1 -n 2", "twice"),
        ("next --json=yes", "takes no value"),
        ("next --timeout 5", "unit"),
        ("bucket adjust api k --quota 5 --period 1M", "minutes or months"),
        ("next time 5", 'unexpected "5"'),
        ("status --user ann", "does not take --user"),
        ("counter raise a", "needs NAME FLOOR"),
        ("counter raise a 1e3", "whole number"),
        ("request show --scope a", "needs --id"),
    ],
)
def test_a_mistake_is_named(words, mention):
    done = firn("--server", "127.0.0.1:1", *words.split(), status=2)
    assert mention in done.stderr and done.stdout == ""


@pytest.mark.parametrize("command", ["next", "bench"])
def test_a_blank_kind_is_not_taken_for_the_default(shared, command):
    assert "KIND is empty" in shared.cli(command, " ", status=2).stderr


def test_without_a_daemon_it_says_where_it_looked():
    address = f"127.0.0.1:{free_port()}"
    done = firn("next", env={"FIRN_SERVER": address, "FIRN_TIMEOUT": "0.5s"}, status=3)
    assert f"{address}: Connection refused" in done.stderr and "500 ms" in done.stderr


def test_every_command_and_option_is_in_the_help_and_the_manual():
    manual = (build.ROOT / "docs" / "cli.md").read_text()
    listing = firn("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = re.findall(r"^  ([a-z]+(?: [a-z]+)?)", listing, re.MULTILINE)
    assert len(names) > 20
    for name in names:
        assert f"firn {name}" in manual
        shown = firn(*name.split(), "--help").stdout
        assert shown.startswith(f"Usage: firn {name}")
        assert [option for option in re.findall(r"--[a-z-]+", shown) if option not in manual] == []
    assert (
        firn("--version").stdout
        == f"firn {json.loads(firn('--version', '--json').stdout)['version']}\n"
    )
    assert "Usage" in firn(status=2).stderr
