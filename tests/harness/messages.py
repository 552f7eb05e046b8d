"""The API's messages, read from the build's descriptors, and what the three clients share."""

from contextlib import contextmanager
from functools import cache

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from . import build

STATUS_NAMES = {code.value[0]: code.name for code in grpc.StatusCode}


class RpcError(Exception):
    """`status` is a name such as "INVALID_ARGUMENT"."""

    def __init__(self, status, text):
        super().__init__(f"{status}: {text}")
        self.status = status
        self.message = text


@contextmanager
def refused(status, *mentions):
    """Asserts that the block raises this RpcError, with each of `mentions` in its message."""
    try:
        yield
    except RpcError as error:
        assert error.status == status, f"expected {status}, got {error}"
        for mention in mentions:
            assert mention in error.message, f"expected {mention!r} in {error}"
    else:
        raise AssertionError(f"expected {status}, but the call succeeded")


@cache
def _files():
    descriptors = (build.directory() / "generated" / "api.descriptors").read_bytes()
    return descriptor_pb2.FileDescriptorSet.FromString(descriptors).file


@cache
def _factory():
    pool = descriptor_pool.DescriptorPool()
    for file in _files():
        pool.Add(file)
    return message_factory.MessageFactory(pool)


@cache
def message(name, package="firn.v1"):
    """The class of a message such as "NextIdsRequest"."""
    return _factory().GetPrototype(_factory().pool.FindMessageTypeByName(f"{package}.{name}"))


def methods():
    """Every RPC of the API, named like "Ids.NextIds"."""
    services = [s for file in _files() if file.package == "firn.v1" for s in file.service]
    return [f"{service.name}.{rpc.name}" for service in services for rpc in service.method]


@cache
def signature(method):
    """The request and response classes of an RPC such as "Ids.NextIds"."""
    service, name = method.split(".")
    rpc = _factory().pool.FindServiceByName(f"firn.v1.{service}").methods_by_name[name]
    return message(rpc.input_type.name), message(rpc.output_type.name)


class Client:
    """`call("Ids.NextIds", kind="uuid7")` returns the response message, or raises RpcError.

    `token` and `timeout` (seconds) may be changed between calls. Threads may share a client.
    """

    def __init__(self, token=None, timeout=20):
        self.token = token
        self.timeout = timeout

    def call(self, method, /, **fields):
        request, response = signature(method)
        return self.exchange(method, request(**fields), response)

    def exchange(self, method, request, response_class):
        return response_class.FromString(self.call_raw(method, request.SerializeToString()))

    def snowflakes(self, count=1):
        return list(self.call("Ids.NextSnowflakes", count=count).ids)

    def ids(self, kind, count=1, user=""):
        return list(self.call("Ids.NextIds", kind=kind, count=count, user=user).ids)

    def decode(self, id, **fields):
        return self.call("Ids.Decode", id=str(id), **fields)

    def status(self):
        return self.call("Daemon.GetStatus")

    def is_served(self):
        try:
            return bool(self.snowflakes())
        except (OSError, RpcError):
            return False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
