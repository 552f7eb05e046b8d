"""Child processes whose crashes and sanitizer reports fail the test."""

import os
import re
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import build
from .waiting import wait_for

HERE = Path(__file__).parent
SANITIZER_OPTIONS = {
    "LSAN_OPTIONS": f"print_suppressions=0 suppressions='{HERE / 'lsan.supp'}'",
    "TSAN_OPTIONS": f"atexit_sleep_ms=0 suppressions='{HERE / 'tsan.supp'}'",
}
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|FATAL): \w+Sanitizer|:\d+: runtime error: ")
CRASHES = {-signal.SIGSEGV, -signal.SIGABRT, -signal.SIGBUS, -signal.SIGILL, -signal.SIGFPE}

# The kernel kills a child when the thread that started it ends, so one lasting thread starts all.
_starter = ThreadPoolExecutor(1)


def environment(extra=None):
    """Ours, without the FIRN_* variables, which are settings to the programs under test."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("FIRN_")}
    return inherited | SANITIZER_OPTIONS | {k: str(v) for k, v in (extra or {}).items()}


def assert_sound(name, status, output):
    report = SANITIZER_REPORT.search(output)
    assert not report, f"{name} has a sanitizer report:\n{output[report.start():][:8000]}"
    assert status not in CRASHES, f"{name} crashed with signal {-status}:\n{output[-4000:]}"


def run(*command, env=None, status=0, timeout=60, text=True, **options):
    """Runs a command to its end, and asserts its exit status unless `status` is None."""
    command = [str(word) for word in command]
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(
        command, env=environment(env), timeout=timeout, text=text, capture_output=True, **options
    )
    errors = done.stderr if text else done.stderr.decode(errors="replace")
    assert_sound(command[0], done.returncode, errors)
    assert status in (None, done.returncode), f"{command} exited {done.returncode}:\n{errors}"
    return done


def _stat(pid):
    """The fields after the program's name, of which the first is its state."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def is_alive(pid):
    """For a process that is not our child, and so may linger as a zombie."""
    try:
        return _stat(pid)[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Process:
    """A server. Its output goes to one log, across restarts. It dies with the test run."""

    def __init__(self, name, command, log_path, env=None, **popen_options):
        self.name = name
        self.command = list(command)
        self.env = dict(env or {})
        self.log_path = Path(log_path)
        self._options = popen_options
        self._child = None
        self._may_exit = False

    def start(self):
        assert not self.running, f"{self.name} is already running"
        command = [shutil.which("setpriv"), "--pdeathsig", "KILL", *map(str, self.command)]
        with self.log_path.open("ab") as log:
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log} | self._options
            self._child = _starter.submit(
                subprocess.Popen, command, env=environment(self.env), **options
            ).result()
        self._may_exit = False
        return self

    @property
    def pid(self):
        return self._child.pid

    @property
    def running(self):
        return self._child is not None and self._child.poll() is None

    @property
    def log(self):
        return self.log_path.read_text(errors="replace") if self.log_path.exists() else ""

    def wait_for_log(self, pattern):
        def match():
            may_log_more = self.running
            found = re.search(pattern, self.log)
            assert found or may_log_more, f"{self.name} ended without logging {pattern!r}"
            return found

        return wait_for(match, f"{pattern!r} in the log")

    def signal(self, number):
        self._child.send_signal(number)

    def pause(self):
        self.signal(signal.SIGSTOP)
        wait_for(lambda: _stat(self.pid)[0] == "T", f"{self.name} to stop", interval=0.002)

    def resume(self):
        self.signal(signal.SIGCONT)

    def wait(self, timeout=30):
        """Waits for it to exit by itself, and returns the exit status."""
        self._may_exit = True
        status = self._reap(timeout)
        self.check()
        return status

    def kill(self):
        self.check()
        self.signal(signal.SIGKILL)
        self.wait()

    def stop(self):
        """Sends SIGTERM, and returns the exit status."""
        self.check()
        self.signal(signal.SIGTERM)
        self.resume()
        return self.wait()

    def check(self):
        """Fails on a crash, a sanitizer report, or an exit that the test did not wait for."""
        status = self._child.poll()
        assert_sound(self.name, status, self.log)
        assert status is None or self._may_exit, f"{self.name} exited {status}:\n{self.log[-4000:]}"

    def close(self):
        if self._child is not None:
            try:
                self.check()
            finally:
                self._child.kill()
                self._reap()

    def children(self):
        files = Path(f"/proc/{self.pid}/task").glob("*/children")
        return [int(pid) for file in files for pid in file.read_text().split()]

    def cpu_seconds(self):
        return sum(map(int, _stat(self.pid)[11:13])) / os.sysconf("SC_CLK_TCK")

    def memory_bytes(self):
        return int(_stat(self.pid)[21]) * os.sysconf("SC_PAGE_SIZE")

    def assert_memory_under(self, size_bytes):
        """A sanitizer holds on to freed memory, so its builds are let off."""
        assert build.sanitizer() or self.memory_bytes() < size_bytes

    def peak_memory_bytes(self):
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.pid}/fd"))

    def _reap(self, timeout=None):
        status = self._child.wait(timeout)
        # libfaketime leaves these behind when its process is killed.
        for leftover in (f"faketime_shm_{self.pid}", f"sem.faketime_sem_{self.pid}"):
            Path("/dev/shm", leftover).unlink(missing_ok=True)
        return status
