"""libfirn, called in a process of its own through firn_driver, so that sanitizers watch it."""

import itertools
import subprocess
import threading
from collections import namedtuple

from . import build
from .messages import RpcError
from .process import Process

Answer = namedtuple("Answer", "status milliseconds result")


def _values(answer):
    if answer.status != "OK":
        raise RpcError(answer.status, answer.result)
    return [value for value in answer.result.split("\t") if value]


class Driver(Process):
    """A `forked` one makes its calls in a child, and so does without nng."""

    def __init__(self, lab, env=None, forked=False):
        path = lab.path("driver")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        super().__init__(path.name, [build.program("firn_driver")], f"{path}.log", env, **pipes)
        self._numbers = itertools.count()
        self._clients = []
        self._lock = threading.Lock()
        lab.own(self).start()
        if forked:
            self.become_child()

    def ask(self, *words):
        """The answers to one command of tests/client/driver.c."""
        with self._lock:
            self._child.stdin.write("\t".join(map(str, words)).encode(errors="surrogateescape"))
            self._child.stdin.write(b"\n")
            self._child.stdin.flush()
            answers = []
            while (line := self._child.stdout.readline().decode()) != "\n":
                assert line, f"the driver ended with {self.wait()}:\n{self.log}"
                status, milliseconds, result = line[:-1].split("\t", 2)
                answers.append(Answer(status, int(milliseconds), result))
            return answers

    def open(self, *servers, **options):
        """A client of these daemons, proxies or URLs. The options are firn_options's fields."""
        urls = [s if isinstance(s, str) else getattr(s, "url", None) or s.address for s in servers]
        client = Client(self, next(self._numbers))
        client.call("open", servers=",".join(urls) if urls else None, **options)
        self._clients.append(client)
        return client

    def become_child(self):
        """From now on, the calls are made in a forked child."""
        self.ask("become_child")

    def close(self):
        try:
            if self.running and not self._lock.locked():
                for client in self._clients:
                    client.call("close")
                self._child.stdin.close()
                assert self.wait() == 0
        finally:
            super().close()
            self._child.stdin.close()
            self._child.stdout.close()


class Client:
    """`name` is a call of tests/client/calls.c, and `fields` are its words. Failures raise."""

    def __init__(self, driver, number):
        self.driver = driver
        self._number = number

    def answers(self, name, *place, **fields):
        words = [f"{key}={value}" for key, value in fields.items() if value is not None]
        return self.driver.ask(*place, name, self._number, *words)

    def call(self, name, **fields):
        return _values(self.answers(name, **fields)[0])

    def spread(self, place, how_many, name, **fields):
        """The values of the same call in each of several "threads" or "children"."""
        return [_values(answer) for answer in self.answers(name, place, how_many, **fields)]

    def next(self, count=1):
        """By one firn_next each."""
        return [int(id) for id in self.call("next", count=count)]

    def text(self, kind, count=1, **fields):
        """By one firn_next_text each."""
        return self.call("text", kind=kind, count=count, **fields)


def connect(lab, *servers, forked=False, **options):
    """A client in a new process, with a deadline that a loaded machine can meet."""
    return Driver(lab, forked=forked).open(*servers, **{"timeout_ms": 20000} | options)
