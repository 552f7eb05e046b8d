"""The servers that a run needs, started on first use, and the cores that they run on."""

import os
import resource
import tempfile
from functools import cached_property
from pathlib import Path

from harness import Certificates, Lab, RedisServer, build, free_port, wait_for

from . import calls

ALL_CORES = os.sched_getaffinity(0)
SERVER_CORE, LOAD_CORE = {min(ALL_CORES)}, {max(ALL_CORES)}
TOKEN = "a-token-for-the-benchmarks"

NGINX_CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{ worker_connections 1024; }}
http {{
    access_log off; keepalive_requests 1000000000;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; location / {{ return 200 '2140000000000000123'; }} }}
}}
"""


def threads(process):
    return Path(f"/proc/{process.pid}/task").iterdir()


def pin(process, cores):
    for thread in threads(process):
        os.sched_setaffinity(int(thread.name), cores)
    return process


def cpu_seconds(process):
    """From the scheduler, because the usual count is in ticks of 10 ms."""
    return sum(int((t / "schedstat").read_text().split()[0]) for t in threads(process)) / 1e9


class Stage(Lab):
    """`brief` makes every measurement short, for tuning rather than for the record."""

    def __init__(self, brief=False):
        super().__init__()
        self.brief = brief
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

    def seconds(self, full):
        return full / 3 if self.brief else full

    def file(self, data):
        path = self.path("input")
        path.write_bytes(data)
        return path

    def durable_redis(self, parent="/dev/shm"):
        directory = self.enter_context(tempfile.TemporaryDirectory(prefix="firn-", dir=parent))
        return self.own(RedisServer(directory, durable=True)).start()

    def new_daemon(self, settings=None, redis=None, tls=False, token=False):
        """With a durable Redis of its own, so that it has the whole pool of slots to draw on."""
        settings = calls.SETTINGS | (settings or {})
        settings |= {"auth.tokens": f"{TOKEN} admin"} if token else {}
        daemon = self.daemon(
            redis or self.durable_redis(),
            settings,
            tls=self.certificates if tls else None,
            token=TOKEN if token else None,
        )
        daemon.ca = self.certificates.ca if tls else None
        return pin(daemon, SERVER_CORE)

    @cached_property
    def certificates(self):
        return Certificates(self.path("certificates"))

    @cached_property
    def firnd(self):
        """The daemon that the rows share."""
        return self.new_daemon()

    @cached_property
    def stock_redis(self):
        return pin(self.redis(), SERVER_CORE)

    @cached_property
    def echo_port(self):
        port = free_port()
        echo = self.process(build.program("bench_echo"), f"tcp://127.0.0.1:{port}")
        echo.wait_for_log("listening")
        pin(echo, SERVER_CORE)
        return port

    @cached_property
    def nginx_port(self):
        port, prefix = free_port(), self.path("nginx-prefix")
        prefix.mkdir()
        (prefix / "nginx.conf").write_text(NGINX_CONFIG.format(port=port))
        env = {"PATH": f"{os.environ['PATH']}:/usr/sbin"}
        nginx = self.process("nginx", "-e", "stderr", "-p", prefix, "-c", "nginx.conf", env=env)
        wait_for((prefix / "nginx.pid").exists, "nginx to listen")
        pin(nginx, SERVER_CORE)
        return port
