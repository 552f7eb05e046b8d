"""The gRPC transport as gRPC's own clients see it: metadata, health, reflection, TLS and drain."""

import json
import re
import shutil
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from harness import Certificates, GrpcClient, assert_unique, build, message, refused, run, wait_for

TOKEN = "a-token-of-enough-length"
CHECK, WATCH = "/grpc.health.v1.Health/Check", "/grpc.health.v1.Health/Watch"
SERVING, NOT_SERVING, SERVICE_UNKNOWN = b"\x08\x01", b"\x08\x02", b"\x08\x03"
SERVICES = {f"firn.v1.{name}" for name in "Ids Counters Daemon Requests Buckets States".split()}


def about(service):
    return message("HealthCheckRequest", "grpc.health.v1")(service=service).SerializeToString()


def reflect(client, *requests, version="v1"):
    call = client.channel.stream_stream(
        f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo",
        lambda fields: message("ServerReflectionRequest", "grpc.reflection.v1")(
            **fields
        ).SerializeToString(),
        message("ServerReflectionResponse", "grpc.reflection.v1").FromString,
    )
    metadata = [("authorization", f"Bearer {client.token}")] if client.token else []
    return list(call(iter(requests), timeout=20, metadata=metadata))


def test_health_knows_the_daemon_and_each_of_its_services(shared):
    for service in ("", *SERVICES):
        assert shared.grpc.call_raw(CHECK, about(service)) == SERVING
    with refused("NOT_FOUND"):
        shared.grpc.call_raw(CHECK, about("firn.v1.Nothing"))
    watch = shared.grpc.channel.unary_stream(WATCH)(about("firn.v1.Nothing"), timeout=20)
    assert next(watch) == SERVICE_UNKNOWN
    watch.cancel()


def test_a_health_watch_follows_the_daemon_from_start_to_drain(lab):
    redis = lab.redis()
    redis.pause()
    daemon = lab.daemon(redis, {"drain": "3s"}, wait=False)
    watch = daemon.grpc.channel.unary_stream(WATCH)(b"", timeout=90, wait_for_ready=True)
    assert next(watch) == daemon.grpc.call_raw(CHECK) == NOT_SERVING
    redis.resume()
    assert next(watch) == SERVING
    daemon.signal(signal.SIGTERM)
    assert next(watch) == NOT_SERVING
    assert daemon.wait() == 0


def test_only_health_answers_without_a_token(lab):
    daemon = lab.daemon(lab.redis(), {"auth.tokens": TOKEN}, token=TOKEN)
    assert reflect(daemon.grpc, {"list_services": ""})
    for token in (None, TOKEN[:-1]):
        stranger = daemon.client("grpc", token=token)
        assert stranger.call_raw(CHECK) == SERVING
        for path in ("Ids.NextIds", "Ids.Nothing", "/grpc.health.v1.Health/Nothing"):
            with refused("UNAUTHENTICATED"):
                stranger.call_raw(path)
        with pytest.raises(grpc.RpcError) as caught:
            reflect(stranger, {"list_services": ""})
        assert caught.value.code() == grpc.StatusCode.UNAUTHENTICATED


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
def test_reflection_describes_every_service_that_it_lists(shared, version):
    (listing,) = reflect(shared.grpc, {"list_services": ""}, version=version)
    names = [service.name for service in listing.list_services_response.service]
    assert SERVICES | {"grpc.health.v1.Health"} <= set(names)
    answers = reflect(shared.grpc, *({"file_containing_symbol": n} for n in names), version=version)
    for name, answer in zip(names, answers, strict=True):
        (encoded,) = answer.file_descriptor_response.file_descriptor_proto
        file = FileDescriptorProto.FromString(encoded)
        assert name in [f"{file.package}.{service.name}" for service in file.service]
        assert not file.dependency, "reflection sends no imported files"


def test_reflection_finds_files_methods_and_messages_and_nothing_else(shared):
    answers = reflect(
        shared.grpc,
        {"file_by_filename": "firn/v1/ids.proto"},
        {"file_containing_symbol": "firn.v1.Ids.Decode"},
        {"file_containing_symbol": "firn.v1.TextRun"},
        {"file_containing_symbol": "firn.v1.Idsx"},
        {"file_by_filename": "ids.proto"},
    )
    files = [answer.file_descriptor_response.file_descriptor_proto[0] for answer in answers[:3]]
    assert {FileDescriptorProto.FromString(file).name for file in files} == {"firn/v1/ids.proto"}
    assert [answer.error_response.error_code for answer in answers[3:]] == [5, 5]


@pytest.mark.all
def test_the_grpcurl_commands_of_the_protocol_page_work(shared):
    page = (build.ROOT / "docs" / "protocol.md").read_text()
    commands = re.findall(r"^grpcurl .*", page.replace("127.0.0.1:7472", shared.grpc_address), re.M)
    listing, ids, health = (run("sh", "-c", command).stdout for command in commands)
    assert SERVICES <= set(listing.split())
    assert len(json.loads(ids)["ids"]) == 3
    assert json.loads(health) == {"status": "SERVING"}
    assert "rpc Begin" in run("grpcurl", "-plaintext", shared.grpc_address, "describe").stdout


@pytest.mark.parametrize("path", ["/Ids/NextIds", "/firn.v2.Ids/NextIds", "/firn.v1.Ids", "/"])
def test_a_path_outside_the_package_is_unimplemented(shared, path):
    with refused("UNIMPLEMENTED"):
        shared.grpc.call_raw(path)


def test_trace_metadata_reaches_the_log(lab):
    daemon = lab.daemon(lab.redis(), {"log.level": "debug"})
    trace = "4bf92f3577b34da6a3ce929d0e0e4736"
    both = [("traceparent", f"00-{trace}-00f067aa0ba902b7-01"), ("x-request-id", "second-choice")]
    daemon.grpc.call_raw("Ids.NextIds", metadata=both)
    daemon.grpc.call_raw("Ids.NextIds", metadata=[("x-request-id", "checkout-17")])
    daemon.wait_for_log("checkout-17")
    assert trace in daemon.log and "second-choice" not in daemon.log


def test_the_request_id_can_come_from_metadata(shared):
    body = message("BeginRequest")(scope="metadata", fingerprint="f").SerializeToString()
    shared.grpc.call_raw("Requests.Begin", body, [("idempotency-key", "a"), ("x-request-id", "b")])
    shared.grpc.call_raw("Requests.Begin", body, [("x-request-id", "c")])
    for stored in "ac":
        assert shared.grpc.call("Requests.Inspect", scope="metadata", request_id=stored).state
    with refused("NOT_FOUND"):
        shared.grpc.call("Requests.Inspect", scope="metadata", request_id="b")


def test_oversized_requests_and_metadata_are_told_the_limit(shared):
    with refused("RESOURCE_EXHAUSTED", "1048576"):
        shared.grpc.call_raw("Ids.NextIds", bytes(3 << 20))
    with refused("RESOURCE_EXHAUSTED", "metadata", "16384"):
        shared.grpc.call_raw("Ids.NextIds", metadata=[(f"x-{i}", "v" * 4000) for i in range(5)])
    largest = message("Reply")(body=bytes((1 << 20) - 4)).SerializeToString()  # an unknown field
    assert shared.grpc.call_raw("Ids.NextSnowflakes", largest)


def test_a_compressed_request_is_told_so(shared):
    request = message("NextIdsRequest")(user="a" * 120).SerializeToString()
    with pytest.raises(grpc.RpcError) as caught:
        call = shared.grpc.channel.unary_unary("/firn.v1.Ids/NextIds")
        call(request, timeout=20, compression=grpc.Compression.Gzip)
    assert caught.value.code() == grpc.StatusCode.UNIMPLEMENTED
    assert "compress" in caught.value.details()


def test_more_calls_than_streams_share_one_connection(shared):
    call = shared.grpc.channel.unary_unary("/firn.v1.Ids/NextSnowflakes")
    request = message("NextSnowflakesRequest")(count=500).SerializeToString()
    futures = [call.future(request, timeout=60) for _ in range(400)]
    replies = [message("NextSnowflakesResponse").FromString(f.result()) for f in futures]
    assert {len(reply.ids) for reply in replies} == {500}
    assert_unique([id for reply in replies for id in reply.ids])


def test_a_call_that_waits_is_answered_across_a_drain(lab):
    redis = lab.redis()
    daemon = lab.daemon(redis, {"redis.timeout": "30s", "drain": "200ms"})
    daemon.grpc.call("Daemon.ListSlots")
    redis.pause()
    waiting = daemon.grpc.channel.unary_unary("/firn.v1.Daemon/ListSlots").future(b"", timeout=30)
    daemon.grpc.status()  # behind it on the same connection
    daemon.signal(signal.SIGTERM)
    wait_for(lambda: daemon.http.get("/readyz").status == 503, "the drain")
    redis.resume()
    assert message("ListSlotsResponse").FromString(waiting.result()).last_slot == 1023
    assert daemon.wait() == 0


def test_mutual_tls_serves_large_replies_to_trusted_clients_only(lab, certificates):
    daemon = lab.daemon(lab.redis(), {"listen": "off"}, tls=certificates, mutual=True)
    with ThreadPoolExecutor(4) as pool:
        batches = list(pool.map(lambda _: daemon.grpc.ids("uuid4", 100_000), range(4)))
    assert [len(batch) for batch in batches] == [100_000] * 4
    for ca in (certificates.ca, None):
        with refused("UNAVAILABLE"), GrpcClient(daemon.grpc_address, ca) as stranger:
            stranger.snowflakes()


def test_tls_agrees_on_h2_and_takes_a_new_certificate(lab):
    authority = Certificates(lab.path("certificates"))
    daemon = lab.daemon(lab.redis(), {"listen": "off"}, tls=authority)
    context = authority.context()
    context.set_alpn_protocols(["http/1.1", "h2"])

    def served_name():
        sock = socket.create_connection(("127.0.0.1", daemon.grpc_port), 20)
        with context.wrap_socket(sock, server_hostname="localhost") as secured:
            assert secured.selected_alpn_protocol() == "h2"
            return secured.getpeercert()["subject"][0][0][1]

    assert served_name() == "server"
    for source, target in zip(authority.issue("renewed"), authority.server):
        shutil.copy(source, target)
    daemon.signal(signal.SIGHUP)
    wait_for(lambda: served_name() == "renewed", "the new certificate")
