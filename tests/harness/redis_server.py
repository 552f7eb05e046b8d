"""One real Redis."""

import shutil
from pathlib import Path

import redis

from . import build
from .ports import free_port
from .process import Process
from .waiting import wait_for

DURABLE = ["--appendonly", "yes", "--appendfsync", "always"]


class RedisServer(Process):
    """`options` are more arguments for redis-server. `client` is a redis-py client.

    A stock one saves only when told to, so it comes back empty or with its last snapshot.
    """

    def __init__(self, directory, *options, durable=False, password=None, clock=None):
        self.directory = Path(directory)
        self.data = self.directory / "data"
        self.data.mkdir(parents=True)
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"redis://{f':{password}@' if password else ''}{self.address}"
        self.client = redis.Redis(
            "127.0.0.1", self.port, password=password, socket_timeout=20, decode_responses=True
        )
        command = [build.redis_server(), "--bind", "127.0.0.1", "--port", self.port]
        command += ["--dir", self.data, "--save", "", *(DURABLE if durable else [])]
        command += ["--requirepass", password] if password else []
        env = clock.environment() if clock else {}
        if clock:
            env["LD_PRELOAD"] = str(build.directory() / "lib" / "libredis_clock.so")
        super().__init__(self.directory.name, [*command, *options], self.directory / "log", env)

    def start(self):
        super().start()
        self.client.connection_pool.disconnect()
        wait_for(self._answers, f"{self.name} to answer", ignoring=redis.ConnectionError)
        return self

    def restart(self, empty=False, snapshot=None):
        """kill -9, then start with what is on disk, with nothing, or with a `snapshot()`."""
        self.kill()
        if empty or snapshot:
            shutil.rmtree(self.data / "appendonlydir", ignore_errors=True)
            (self.data / "dump.rdb").unlink(missing_ok=True)
        if snapshot:
            (self.data / "dump.rdb").write_bytes(snapshot)
        self.start()

    def snapshot(self):
        self.client.save()
        return (self.data / "dump.rdb").read_bytes()

    def close(self):
        self.client.close()
        super().close()

    def _answers(self):
        self.check()
        return self.client.ping()
