"""One firnd."""

import json
import re
import time
from functools import cached_property

from . import build
from .grpc_client import GrpcClient
from .http_client import HttpClient
from .messages import RpcError
from .nng_client import NngClient
from .ports import free_port
from .process import Process, run
from .waiting import wait_for

TRANSPORTS = ("nng", "grpc", "http")


def _setting(value):
    if isinstance(value, bool):
        return str(value).lower()
    return ",".join(map(str, value)) if isinstance(value, (list, tuple)) else str(value)


def _flags(settings):
    given = [(key, value) for key, value in (settings or {}).items() if value is not None]
    return [word for key, value in given for word in ("--set", f"{key}={_setting(value)}")]


def firnd_check(*args, settings=None, **options):
    """Runs `firnd --check ARGS`, with the options of `run`."""
    return run(build.program("firnd"), "--check", *args, *_flags(settings), **options)


class Daemon(Process):
    """It listens on three free ports: `url` (nng), `http_address` and `grpc_address`.

    redis     anything with a `url`, a URL, a Proxy, or None
    settings  {"key": value}, each passed with --set
    config    the text of a settings file
    args      more arguments
    env       more variables
    clock     a Clock
    tls       Certificates to serve TLS with; with `mutual`, clients must show one too
    token     what this object's clients send; the daemon learns its tokens from the settings
    """

    def __init__(
        self,
        directory,
        redis=None,
        settings=None,
        *,
        config=None,
        args=(),
        env=None,
        clock=None,
        tls=None,
        mutual=False,
        token=None,
    ):
        directory.mkdir(parents=True)
        self.directory = directory
        self.redis = redis
        self.token = token
        self._tls = tls
        self._identity = tls.client if mutual else None
        self._clients = []
        self.port, self.http_port, self.grpc_port = free_port(), free_port(), free_port()
        self.url = f"{'tls+tcp' if tls else 'tcp'}://127.0.0.1:{self.port}"
        self.http_address = f"127.0.0.1:{self.http_port}"
        self.grpc_address = f"127.0.0.1:{self.grpc_port}"
        self.http_url = f"{'https' if tls else 'http'}://{self.http_address}"

        command = [build.program("firnd"), *_flags(self._default_settings() | (settings or {}))]
        if redis is not None:
            url = redis if isinstance(redis, str) else getattr(redis, "url", None)
            command += ["--redis", url or f"redis://{redis.address}"]
        if config is not None:
            (directory / "firnd.conf").write_text(config)
            command += ["--config", directory / "firnd.conf"]
        env = (clock.environment() if clock else {}) | (env or {})
        super().__init__(directory.name, [*command, *args], directory / "log", env, cwd=directory)

    def _default_settings(self):
        return {
            "instance": self.directory.name,
            "listen": self.url,
            "http": self.http_address,
            "grpc": self.grpc_address,
            "drain": "0ms",
            "tls.cert_file": self._tls and self._tls.server.cert,
            "tls.key_file": self._tls and self._tls.server.key,
            "tls.client_ca_file": self._identity and self._tls.ca,
        }

    def client(self, transport="nng", **options):
        """A new client, closed with the daemon. `token` and `timeout` are options."""
        options.setdefault("token", self.token)
        context = self._tls and self._tls.context(self._identity)
        if transport == "grpc":
            ca = self._tls and self._tls.ca
            client = GrpcClient(self.grpc_address, ca, self._identity, **options)
        elif transport == "http":
            client = HttpClient(self.http_address, context, **options)
        else:
            client = NngClient(self.url, context, **options)
        self._clients.append(client)
        return client

    @cached_property
    def nng(self):
        return self.client("nng")

    @cached_property
    def grpc(self):
        return self.client("grpc")

    @cached_property
    def http(self):
        return self.client("http")

    def cli(self, *args, **options):
        """Runs `firn --server URL ARGS`, with the options of `run`."""
        return run(build.program("firn"), "--server", self.url, *args, **options)

    def status(self):
        return self.nng.status()

    def metric(self, name, **labels):
        """The sum of the series of `name` that have these labels; None if there are none."""
        lines = re.findall(rf"^{name}(\{{.*\}})? (\S+)$", self.http.get("/metrics").text, re.M)
        wanted = [f'{key}="{value}"' for key, value in labels.items()]
        values = [float(value) for found, value in lines if all(w in found for w in wanted)]
        return sum(values) if values else None

    def cuts(self, transport, reason):
        """How many connections it has closed for that reason."""
        return self.metric("firn_connections_cut_total", transport=transport, reason=reason) or 0

    def events(self):
        """The log's lines, for a daemon that logs JSON."""
        return [json.loads(line) for line in self.log.splitlines()]

    def is_ready(self):
        self.check()
        return self.http.get("/readyz").status == 200

    def wait_ready(self, timeout=40):
        wait_for(self.is_ready, f"{self.name} to be ready", timeout, OSError, interval=0.1)
        return self

    def wait_status(self, condition=lambda status: True, what="its status"):
        """Returns the first GetStatus response for which `condition` holds."""

        def matching():
            self.check()
            status = self.status()
            return status if condition(status) else None

        return wait_for(matching, f"{self.name}: {what}", ignoring=(OSError, RpcError))

    def wait_fresh(self, clock=None):
        """Waits until its IDs are stamped later than anything leased so far could reach, so that
        it is no longer on its reserve. `clock` is Redis's, if that is a Clock."""
        since = clock.now() if clock else time.time()

        def fresh():
            self.check()
            return self.nng.decode(self.nng.snowflakes()[0]).unix_ms > since * 1000 + 2000

        wait_for(fresh, f"{self.name} to have a lease in force", 40, (OSError, RpcError))

    def restart(self):
        """kill -9, start, and wait until it is ready."""
        self.kill()
        return self.start().wait_ready()

    def close(self):
        """A clean stop, so that LeakSanitizer runs and a shutdown that hangs is noticed."""
        for client in self._clients:
            client.close()
        try:
            if self.running:
                status = self.stop()
                assert status == 0, f"{self.name} exited {status} on SIGTERM:\n{self.log[-4000:]}"
        finally:
            super().close()
