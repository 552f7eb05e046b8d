"""The private Redis of `firnd --dev`."""

import os
import signal
from pathlib import Path

import pytest

from harness import RpcError, holds_for, wait_for
from harness.process import is_alive
from harness.retries import Request


def start(lab, data_dir, settings=None, **options):
    return lab.daemon(None, settings, False, args=["--dev", "--data-dir", data_dir], **options)


def private_redis(firnd):
    firnd.wait_status()
    (pid,) = firnd.children()
    return pid


def begin(firnd):
    return Request(firnd.nng, id="1").begin().outcome


@pytest.mark.parametrize("name", ["a/new/folder", "50% sure? 数据", "long/" * 60])
def test_data_outlives_kill_9_and_the_server_does_not(lab, name):
    firnd = start(lab, lab.directory / name)
    first = private_redis(firnd)
    assert begin(firnd) == "acquired"
    firnd.kill()

    second = private_redis(firnd.start())
    assert not is_alive(first)
    assert begin(firnd) == "in_progress"
    assert firnd.stop() == 0
    assert not is_alive(second)


def test_a_server_that_dies_is_started_again_or_ends_the_daemon(lab):
    data = lab.path("data")
    firnd = start(lab, data)
    first = private_redis(firnd)
    assert begin(firnd) == "acquired"
    os.kill(first, signal.SIGKILL)
    firnd.wait_for_log("starting it again")
    assert wait_for(lambda: begin(firnd), "Redis", ignoring=RpcError) == "in_progress"

    (data / "appendonlydir" / "appendonly.aof.manifest").write_text("nonsense\n")
    os.kill(private_redis(firnd), signal.SIGKILL)
    assert firnd.wait() == 1
    assert "redis-server did not start" in firnd.log


def test_it_opens_no_port_and_is_private_to_its_user(lab):
    data = lab.path("data")
    pid = private_redis(start(lab, data))
    listening = [line.split()[9] for f in ("tcp", "tcp6") for line in open(f"/proc/net/{f}")]
    held = {os.readlink(fd) for fd in Path(f"/proc/{pid}/fd").iterdir()}
    assert not held & {f"socket:[{inode}]" for inode in listening}
    assert (data / "redis.sock").stat().st_mode & 0o077 == 0


def test_ctrl_c_leaves_it_running_until_the_daemon_has_drained(lab):
    firnd = start(lab, lab.path("data"), {"drain": "3s"})
    firnd.kill()
    # As a shell would, give it a process group of its own, which Ctrl-C then reaches whole.
    job = lab.process(*firnd.command, process_group=0)
    wait_for(lambda: firnd.http.get("/healthz").status == 200, ignoring=OSError)
    (pid,) = job.children()

    os.killpg(job.pid, signal.SIGINT)
    holds_for(1, lambda: is_alive(pid) or not job.running, "the private Redis")
    assert job.wait() == 0
    assert not is_alive(pid)


def test_a_second_daemon_cannot_share_the_directory(lab):
    data = lab.path("data")
    first = start(lab, data)
    first.wait_status()
    second = start(lab, data)
    assert second.wait() == 1
    assert "in use by another firnd" in second.log and str(data) in second.log
    assert begin(first) == "acquired"


def test_a_start_that_fails_says_why(lab):
    def complaint(data_dir, **options):
        firnd = start(lab, data_dir, **options)
        assert firnd.wait() == 1
        return firnd.log

    assert "needs redis-server" in complaint(lab.path("data"), env={"PATH": lab.directory})

    file = lab.path("file")
    file.touch()
    assert "Not a directory" in complaint(file / "data")

    damaged = lab.path("data")
    (damaged / "appendonlydir").mkdir(parents=True)
    (damaged / "appendonlydir" / "appendonly.aof.manifest").write_text("nonsense\n")
    log = complaint(damaged)
    assert "redis-server did not start" in log and "manifest" in log
