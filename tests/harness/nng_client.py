"""nng's request/reply protocol on a plain socket, sharing no code with the daemon."""

import socket
import struct

from .connections import Connections
from .messages import STATUS_NAMES, Client, RpcError, message

REQ_GREETING = b"\0SP\0\0\x30\0\0"
REP_GREETING = b"\0SP\0\0\x31\0\0"
REQUEST_ID = b"\x80\0\0\x01"


def read_exactly(sock, size):
    data = bytearray()
    while len(data) < size:
        piece = sock.recv(size - len(data))
        if not piece:
            raise ConnectionResetError("the daemon closed the connection")
        data += piece
    return bytes(data)


class NngClient(Client):
    """`url` is tcp://, tls+tcp:// (with `tls`, an SSLContext) or ipc://.

    A connection that fails raises OSError.
    """

    def __init__(self, url, tls=None, **options):
        super().__init__(**options)
        self._scheme, self._address = url.split("://")
        self._prefix = b"\x01" if self._scheme == "ipc" else b""
        self._tls = tls
        self._connections = Connections(self.connect)

    def connect(self):
        """A new socket on which greetings have been exchanged."""
        if self._scheme == "ipc":
            sock = socket.socket(socket.AF_UNIX)
            sock.settimeout(self.timeout)
            sock.connect(self._address)
        else:
            host, port = self._address.rsplit(":", 1)
            sock = socket.create_connection((host, int(port)), self.timeout)
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self._scheme == "tls+tcp":
                sock = self._tls.wrap_socket(sock, server_hostname=host)
        sock.sendall(REQ_GREETING)
        assert read_exactly(sock, 8) == REP_GREETING
        return sock

    def frame(self, payload):
        return self._prefix + struct.pack(">Q", len(payload) + 4) + REQUEST_ID + payload

    def receive(self, sock):
        """The next Reply envelope on `sock`."""
        (size,) = struct.unpack(">Q", read_exactly(sock, len(self._prefix) + 8)[-8:])
        data = read_exactly(sock, size)
        assert data[:4] == REQUEST_ID
        return message("Reply").FromString(data[4:])

    def send(self, payload):
        """Sends any bytes as one message, and returns the Reply envelope."""
        with self._connections.borrow() as sock:
            sock.settimeout(self.timeout + 10)  # the daemon is to enforce the deadline
            sock.sendall(self.frame(payload))
            return self.receive(sock)

    def call_raw(self, method, body=b"", **envelope):
        envelope = {"token": self.token, "timeout_ms": int(self.timeout * 1000)} | envelope
        request = message("Request")(method=method, body=body, **envelope)
        reply = self.send(request.SerializeToString())
        if reply.status:
            raise RpcError(STATUS_NAMES[reply.status], reply.message)
        return reply.body

    def close(self):
        self._connections.close()
