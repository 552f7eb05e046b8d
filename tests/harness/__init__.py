"""Real servers, faults and clients for tests. Start from `Lab`; docs/testing.md has a tour."""

from . import build
from .certificates import Certificates
from .daemon import TRANSPORTS, firnd_check
from .grpc_client import GrpcClient
from .http_client import HttpClient
from .ids import assert_increasing, assert_unique, fresh
from .lab import Lab
from .load import together
from .messages import RpcError, message, refused
from .nng_client import NngClient
from .ports import free_port
from .process import run
from .redis_server import RedisServer
from .waiting import holds_for, wait_for

__all__ = [
    "Certificates",
    "GrpcClient",
    "HttpClient",
    "Lab",
    "NngClient",
    "RedisServer",
    "RpcError",
    "TRANSPORTS",
    "assert_increasing",
    "assert_unique",
    "build",
    "firnd_check",
    "free_port",
    "fresh",
    "holds_for",
    "message",
    "refused",
    "run",
    "together",
    "wait_for",
]
