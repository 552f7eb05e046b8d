"""Sockets: how they end, and idle ones kept for reuse so that threads can share a client."""

import select
import socket
import struct
import threading
from contextlib import contextmanager, suppress


class Connections:
    def __init__(self, connect, socket_of=lambda connection: connection):
        self._connect = connect
        self._socket_of = socket_of
        self._lock = threading.Lock()
        self._idle = []

    @contextmanager
    def borrow(self):
        connection = self._take() or self._connect()
        try:
            yield connection
        except BaseException:
            connection.close()
            raise
        with self._lock:
            self._idle.append(connection)

    def close(self):
        while connection := self._take():
            connection.close()

    def _take(self):
        with self._lock:
            while self._idle:
                connection = self._idle.pop()
                if _is_open(self._socket_of(connection)):
                    return connection
                connection.close()
        return None


def is_closed(sock):
    """Reads until the peer closes. Raises TimeoutError if it does not."""
    with suppress(ConnectionError):
        while sock.recv(1 << 20):
            pass
    return True


def reset(sock):
    """Closes it with a RST."""
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    sock.close()


def _is_open(sock):
    """An idle connection has nothing to read until its peer closes it."""
    if sock is None:
        return False
    poll = select.poll()
    poll.register(sock, select.POLLIN)
    return not poll.poll(0)
