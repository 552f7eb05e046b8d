"""A call as the bytes that bench_load sends: what opens a connection, and one request."""

import json
import struct
from urllib.parse import urlencode

from google.protobuf.json_format import MessageToDict

from harness import http2, message
from harness.nng_client import REQ_GREETING, REQUEST_ID

from .calls import FRESH

LARGEST_WINDOW = 2**31 - 1


def nng(call, token):
    body = call.message().SerializeToString()
    envelope = message("Request")(method=call.method, body=body, token=token).SerializeToString()
    return REQ_GREETING, struct.pack(">Q", 4 + len(envelope)) + REQUEST_ID + envelope


def http_target(call):
    """The path, and the JSON body or None. Calls that draw or decode IDs are GETs."""
    fields = MessageToDict(call.message(), preserving_proto_field_name=True)
    if call.method == "Ids.Decode":
        return f"/v1/decode/{fields['id']}", None
    if call.method.startswith("Ids."):
        return f"/v1/ids/{fields.pop('kind', 'snowflake')}?{urlencode(fields)}", None
    return f"/v1/{call.method.lower().replace('.', '/')}", json.dumps(fields).encode()


def http(call, token):
    path, body = http_target(call)
    lines = [f"{'POST' if body else 'GET'} {path} HTTP/1.1", "Host: 127.0.0.1"]
    lines += [f"Authorization: Bearer {token}"] if token else []
    lines += ["Content-Type: application/json", f"Content-Length: {len(body)}"] if body else []
    return b"", "\r\n".join([*lines, "", ""]).encode() + (body or b"")


def grpc_path(call):
    return f"/firn.v1.{call.method.replace('.', '/')}"


def grpc_body(call):
    return http2.grpc_message(call.message().SerializeToString())


def _data_frames(body):
    """A frame never ends inside a mark, where bench_load would not find it."""
    frames = b""
    while len(body) > http2.FRAME_BYTES:
        size = len(body[: http2.FRAME_BYTES].rstrip(FRESH[0].encode()))
        frames, body = frames + http2.frame(http2.DATA, 0, 1, body[:size]), body[size:]
    return frames + http2.frame(http2.DATA, http2.END_STREAM, 1, body)


def grpc(call, token):
    """The opening is a health check that fills the header table, as a client's first call does."""
    fields = http2.request_fields(grpc_path(call), token)
    path = (":path", grpc_path(call))
    check = [(":path", "/grpc.health.v1.Health/Check") if f == path else f for f in fields]
    opening = (
        http2.PREFACE
        + http2.settings({http2.INITIAL_WINDOW_SIZE: LARGEST_WINDOW})
        + http2.frame(http2.SETTINGS, http2.ACK, 0)
        + http2.frame(http2.WINDOW_UPDATE, 0, 0, struct.pack(">I", 2**30))
        + http2.frame(http2.HEADERS, http2.END_HEADERS, 1, http2.literals(check, remember=True))
        + _data_frames(http2.grpc_message(b""))
    )
    block = b"".join(
        http2.literals([f]) if f == path else http2.remembered(len(fields) - 1 - i)
        for i, f in enumerate(fields)
    )
    request = http2.frame(http2.HEADERS, http2.END_HEADERS, 1, block)
    return opening, request + _data_frames(grpc_body(call))


ENCODERS = {"nng": nng, "grpc": grpc, "http": http}
