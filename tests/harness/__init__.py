"""Real servers, faults and clients for tests. Start from `Lab`; docs/testing.md has a tour."""

from . import build
from .certificates import Certificates
from .clock import Clock
from .daemon import Daemon
from .grpc_client import GrpcClient
from .http_client import HttpClient
from .lab import Lab
from .load import Load, assert_increasing, assert_unique
from .messages import RpcError, message, refused
from .nng_client import NngClient
from .ports import free_port
from .process import Process, run
from .proxy import Proxy
from .redis_server import RedisServer
from .waiting import holds_for, wait_for

__all__ = [
    "Certificates",
    "Clock",
    "Daemon",
    "GrpcClient",
    "HttpClient",
    "Lab",
    "Load",
    "NngClient",
    "Process",
    "Proxy",
    "RedisServer",
    "RpcError",
    "assert_increasing",
    "assert_unique",
    "build",
    "free_port",
    "holds_for",
    "message",
    "refused",
    "run",
    "wait_for",
]
