"""The API through grpcio."""

import grpc

from .messages import Client, RpcError

CHANNEL_OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 200),
]


class GrpcClient(Client):
    """TLS needs `ca`, a file, and for mutual TLS an `identity`."""

    def __init__(self, address, ca=None, identity=None, **options):
        super().__init__(**options)
        if ca:
            shown = (identity.key.read_bytes(), identity.cert.read_bytes()) if identity else ()
            credentials = grpc.ssl_channel_credentials(ca.read_bytes(), *shown)
            self.channel = grpc.secure_channel(address, credentials, CHANNEL_OPTIONS)
        else:
            self.channel = grpc.insecure_channel(address, CHANNEL_OPTIONS)

    def call_raw(self, method, body=b"", metadata=()):
        """`method` may also be a whole path, such as "/grpc.health.v1.Health/Check"."""
        path = method if method.startswith("/") else f"/firn.v1.{method.replace('.', '/')}"
        if self.token:
            metadata = [("authorization", f"Bearer {self.token}"), *metadata]
        try:
            return self.channel.unary_unary(path)(body, timeout=self.timeout, metadata=metadata)
        except grpc.RpcError as error:
            raise RpcError(error.code().name, error.details()) from None

    def close(self):
        self.channel.close()
