"""HTTP/2's frames by hand, for requests that no gRPC library would send."""

import ctypes
import itertools
import socket
import struct
from collections import namedtuple

from .nng_client import read_exactly

PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
DATA, HEADERS, RST_STREAM, SETTINGS, PING, GOAWAY, WINDOW_UPDATE = 0, 1, 3, 4, 6, 7, 8
END_STREAM, ACK, END_HEADERS = 1, 1, 4
INITIAL_WINDOW_SIZE = 4
FRAME_BYTES = 16384

Frame = namedtuple("Frame", "type flags stream payload")


def frame(type, flags, stream, payload=b""):
    return len(payload).to_bytes(3, "big") + struct.pack(">BBI", type, flags, stream) + payload


def read_frame(sock):
    head = read_exactly(sock, 9)
    payload = read_exactly(sock, int.from_bytes(head[:3], "big"))
    return Frame(*struct.unpack(">BBI", head[3:]), payload)


def settings(values):
    return frame(SETTINGS, 0, 0, b"".join(struct.pack(">HI", *pair) for pair in values.items()))


def _string(text):
    data = text.encode()
    if len(data) < 127:
        return bytes([len(data)]) + data
    prefix, rest = bytearray([127]), len(data) - 127
    while rest >= 128:
        prefix.append(rest % 128 + 128)
        rest //= 128
    return bytes(prefix) + bytes([rest]) + data


def literals(fields, remember=False):
    """A header block. With `remember`, the peer adds each field to its table."""
    kind = b"\x40" if remember else b"\x00"
    return b"".join(kind + _string(name) + _string(value) for name, value in fields)


def remembered(age):
    """Refers to a field in the peer's table. The newest has age 0."""
    return bytes([0x80 + 62 + age])


def request_fields(path, token=None):
    fields = [(":method", "POST"), (":scheme", "http"), (":path", path)]
    fields += [
        (":authority", "localhost"),
        ("content-type", "application/grpc"),
        ("te", "trailers"),
    ]
    return fields + ([("authorization", f"Bearer {token}")] if token else [])


def grpc_message(body):
    return struct.pack(">BI", 0, len(body)) + body


class _Field(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_void_p) for name in ("name", "value")),
        *((name, ctypes.c_size_t) for name in ("name_size", "value_size")),
        ("flags", ctypes.c_uint8),
    ]


class _HeaderDecoder:
    """nghttp2's, since Python has none."""

    FINAL, EMIT = 1, 2

    def __init__(self):
        self._library = ctypes.CDLL("libnghttp2.so.14")
        self._state = ctypes.c_void_p()
        assert self._library.nghttp2_hd_inflate_new(ctypes.byref(self._state)) == 0

    def decode(self, block):
        fields, field, flags = {}, _Field(), ctypes.c_int()
        while not flags.value & self.FINAL:
            outputs = ctypes.byref(field), ctypes.byref(flags)
            size = ctypes.c_size_t(len(block))
            used = self._library.nghttp2_hd_inflate_hd2(self._state, *outputs, block, size, 1)
            assert used >= 0, "a bad header block"
            if flags.value & self.EMIT:
                name = ctypes.string_at(field.name, field.name_size).decode()
                fields[name] = ctypes.string_at(field.value, field.value_size).decode()
            block = block[used:]
        self._library.nghttp2_hd_inflate_end_headers(self._state)
        return fields


class Connection:
    """A plain HTTP/2 connection that sends only what it is told to, after its preface."""

    def __init__(self, port, window=2**30):
        self.sock = socket.create_connection(("127.0.0.1", port), 30)
        self.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._decoder = _HeaderDecoder()
        self._streams = itertools.count(1, 2)
        more = frame(WINDOW_UPDATE, 0, 0, struct.pack(">I", 2**30))
        self.send(PREFACE + settings({INITIAL_WINDOW_SIZE: window}) + more)
        self.expect(SETTINGS)
        self.send(frame(SETTINGS, ACK, 0))

    def send(self, data):
        self.sock.sendall(data)

    def open(self, path, **changes):
        """Sends a request's headers, and returns its stream. In `changes`, "_" stands for "-"."""
        fields = dict(request_fields(path)) | {k.replace("_", "-"): v for k, v in changes.items()}
        stream = next(self._streams)
        self.send(frame(HEADERS, END_HEADERS, stream, literals(fields.items())))
        return stream

    def request(self, path, data, **changes):
        stream = self.open(path, **changes)
        self.send(frame(DATA, END_STREAM, stream, data))
        return stream

    def read(self):
        """The next frame. The payload of a HEADERS frame is a dict."""
        found = read_frame(self.sock)
        if found.type == HEADERS:
            return found._replace(payload=self._decoder.decode(found.payload))
        return found

    def expect(self, type):
        """Skips to the next frame of that type."""
        while (found := self.read()).type != type:
            pass
        return found

    def response(self, stream):
        """Its headers and trailers as one dict, and its data. Other streams' frames are dropped."""
        fields, data = {}, b""
        while True:
            found = self.read()
            if found.stream == stream:
                assert found.type != RST_STREAM, f"reset with {found.payload.hex()}"
                fields |= found.payload if found.type == HEADERS else {}
                data += found.payload if found.type == DATA else b""
                if found.type == HEADERS and found.flags & END_STREAM:
                    return fields, data

    def close(self):
        self.sock.close()
