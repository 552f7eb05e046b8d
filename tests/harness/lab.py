"""Everything that one test starts."""

import shutil
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from .clock import Clock
from .daemon import Daemon
from .load import Load
from .process import Process
from .proxy import Proxy
from .redis_server import RedisServer


class Lab(ExitStack):
    """On leaving, it closes what it started, newest first, and removes its directory."""

    def __init__(self):
        super().__init__()
        # Not pytest's tmp_path, which is too long to hold a Unix socket.
        self.directory = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="firn-")))
        self._counts = Counter()
        self._processes = []

    def path(self, stem):
        """A new name in the lab's directory: redis-1, redis-2 and so on."""
        self._counts[stem] += 1
        return self.directory / f"{stem}-{self._counts[stem]}"

    def own(self, thing):
        """Calls `thing.close()` at the end."""
        self.callback(thing.close)
        if isinstance(thing, Process):
            self._processes.append(thing)
        return thing

    def redis(self, *options, **keywords):
        return self.own(RedisServer(self.path("redis"), *options, **keywords)).start()

    def daemon(self, redis=None, settings=None, wait=True, **options):
        """See Daemon for the options."""
        daemon = self.own(Daemon(self.path("firnd"), redis, settings, **options)).start()
        return daemon.wait_ready() if wait else daemon

    def daemons(self, count, *args, **options):
        """Several alike, started together so that they become ready together."""
        started = [self.daemon(*args, wait=False, **options) for _ in range(count)]
        return [daemon.wait_ready() for daemon in started]

    def failed_start(self, *args, **options):
        """The log of a daemon that must refuse to run."""
        daemon = self.daemon(*args, wait=False, **options)
        status = daemon.wait()
        assert status == 1, f"{daemon.name} exited {status}"
        return daemon.log

    def process(self, *command, env=None, **popen_options):
        path = self.path(Path(command[0]).name)
        return self.own(Process(path.name, command, f"{path}.log", env, **popen_options)).start()

    def proxy(self, target):
        """`target` is a port, or anything with one: a Redis, or a daemon for its nng port."""
        return self.own(Proxy(getattr(target, "port", target)))

    def clock(self, moment=None):
        clock = Clock(self.path("clock"))
        if moment is not None:
            clock.set(moment)
        return clock

    def load(self, draw, **options):
        return self.own(Load(draw, **options))

    def save_logs(self, folder):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for process in self._processes:
            (folder / f"{process.name}.log").write_text(process.log)

    def log_tails(self):
        return [(f"log of {p.name}", "\n".join(p.log.splitlines()[-40:])) for p in self._processes]
