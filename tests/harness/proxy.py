"""A TCP proxy that misbehaves on request."""

import socket
import threading
import time
from contextlib import suppress

from .ports import free_port


class Proxy:
    """Forwards `port` to the loopback port `target`, which may be changed for new connections.

    `delay` holds back each piece of a reply by that many seconds. `connections` counts those
    accepted, and `requests` the pieces that clients sent.
    """

    def __init__(self, target):
        self.target = target
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.delay = 0
        self.connections = 0
        self.requests = 0
        self._refusing = False
        self._flowing = threading.Event()
        self._flowing.set()
        self._lock = threading.Lock()
        self._links = set()
        self._trap = None
        self._listener = socket.create_server(("127.0.0.1", self.port), backlog=1024)
        threading.Thread(target=self._accept, daemon=True).start()

    def disconnect(self):
        """Closes the open connections. New ones work."""
        with self._lock:
            links = list(self._links)
        for link in links:
            link.shut()

    def cut(self):
        """Closes the open connections, and each new one, until `heal`."""
        self._refusing = True
        self.disconnect()

    def stall(self):
        """A silent partition: connections stay open, and their bytes arrive after `heal`."""
        self._flowing.clear()

    def heal(self):
        self._refusing = False
        self.delay = 0
        self._flowing.set()

    def drop_reply(self, to=b"", close=True):
        """Loses the reply to the next request that contains `to`, and then closes that connection
        or leaves it silent. Returns an Event that is set once the server has answered."""
        return self._set_trap(_Trap(to, close=close))

    def delay_reply(self, seconds, to=b""):
        """Like `drop_reply`, but that one reply arrives late."""
        return self._set_trap(_Trap(to, seconds=seconds))

    def close(self):
        self.cut()
        self._flowing.set()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _set_trap(self, trap):
        with self._lock:
            self._trap = trap
        return trap.sprung

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self.connections += 1
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        with suppress(OSError), client, socket.socket() as server:
            if self._refusing:
                return
            server.connect(("127.0.0.1", self.target))
            link = _Link(client, server)
            with self._lock:
                if self._refusing:
                    return
                self._links.add(link)
            replies = threading.Thread(
                target=self._pump, args=(link, server, self._forward_reply), daemon=True
            )
            replies.start()
            self._pump(link, client, self._forward_request)
            replies.join()
            with self._lock:
                self._links.remove(link)

    def _pump(self, link, source, forward):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                self._flowing.wait()
                forward(link, data)
        self._flowing.wait()
        link.shut()

    def _forward_request(self, link, data):
        with self._lock:
            self.requests += 1
            if self._trap and self._trap.to in data:
                link.trap, self._trap = self._trap, None
        link.server.sendall(data)

    def _forward_reply(self, link, data):
        if trap := link.trap:
            trap.sprung.set()
            if trap.seconds is None:
                if trap.close:
                    link.shut()
                return
            link.trap = None
            time.sleep(trap.seconds)
        if self.delay:
            time.sleep(self.delay)
        link.client.sendall(data)


class _Trap:
    def __init__(self, to, close=False, seconds=None):
        self.to = to
        self.close = close
        self.seconds = seconds
        self.sprung = threading.Event()


class _Link:
    def __init__(self, client, server):
        self.client = client
        self.server = server
        self.trap = None
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def shut(self):
        for end in (self.client, self.server):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
