"""Gets IDs over gRPC. It needs grpcio, protobuf, and the messages that protoc generates:

    protoc -I proto --python_out=build firn/v1/ids.proto
    PYTHONPATH=build python3 client/examples/python/next_ids.py [HOST:PORT]
"""

import os
import sys

import grpc  # type: ignore
from firn.v1 import ids_pb2  # type: ignore


def main() -> None:
    address = sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:7472"
    token = os.environ.get("FIRN_TOKEN")
    metadata = [("authorization", f"Bearer {token}")] if token else []

    with grpc.insecure_channel(address) as channel:
        next_ids = channel.unary_unary(
            "/firn.v1.Ids/NextIds",
            request_serializer=ids_pb2.NextIdsRequest.SerializeToString,
            response_deserializer=ids_pb2.NextIdsResponse.FromString,
        )
        for kind in ("snowflake", "business"):
            request = ids_pb2.NextIdsRequest(kind=kind, count=3, user="USER123")
            try:
                print(*next_ids(request, timeout=5, metadata=metadata).ids, sep="\n")
            except grpc.RpcError as error:
                sys.exit(f"{error.code().name}: {error.details()}")


if __name__ == "__main__":
    main()
