"""Tokens and TLS on every transport, and the defence against web pages."""

import base64
import shutil
import signal
import socket

import grpc
import pytest

import openapi
from harness import Certificates, GrpcClient, HttpClient, NngClient, RpcError
from harness import free_port, refused, run, wait_for

USER, ADMIN, PAYER, NEW = (f"{name}-s3cret-0123456789" for name in ("user", "admin", "pay", "new"))
TOKENS = f"{USER},{ADMIN} admin,{PAYER} scope=payments"
TRANSPORTS = ["nng", "grpc", "http"]


@pytest.fixture(scope="module")
def guarded(shared_lab):
    redis = shared_lab.redis(durable=True)
    return shared_lab.daemon(redis, {"log.level": "debug"}, env={"FIRN_AUTH_TOKENS": TOKENS})


def secure_client(lab, daemon, transport, trusted, identity=None):
    if transport == "grpc":
        return lab.own(GrpcClient(daemon.grpc_address, trusted.ca, identity, timeout=5))
    kind, address = (
        (HttpClient, daemon.http_address) if transport == "http" else (NngClient, daemon.url)
    )
    return lab.own(kind(address, trusted.context(identity), timeout=5))


def is_served(client):
    try:
        return bool(client.snowflakes())
    except (OSError, RpcError):
        return False


@pytest.mark.parametrize("token", [None, USER[:-1], USER + "0"])
def test_no_rpc_answers_without_a_valid_token(guarded, transport, token):
    client = guarded.client(transport, token=token)
    for _, rpc, _ in openapi.routes():
        with refused("UNAUTHENTICATED", "token"):
            client.call(rpc)


def test_only_the_probes_are_open(guarded):
    for path in ("/healthz", "/readyz"):
        assert guarded.http.get(path).status == 200
    assert guarded.grpc.call_raw("/grpc.health.v1.Health/Check") == b"\x08\x01"

    for method, path in [("GET", "/"), ("GET", "/metrics"), ("GET", "/x"), ("PUT", "/v1/status")]:
        response = guarded.http.request(method, path)
        assert response.status == 401 and response.headers["WWW-Authenticate"]
    assert guarded.http.post("/v1/ids/time", body="{").status == 401
    reflect = guarded.grpc.channel.stream_stream(
        "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo"
    )
    with pytest.raises(grpc.RpcError) as caught:
        next(reflect(iter([b"\x3a\x00"]), timeout=20))
    assert caught.value.code() == grpc.StatusCode.UNAUTHENTICATED


def test_admin_calls_need_an_admin_token(guarded, transport):
    user, admin = (guarded.client(transport, token=token) for token in (USER, ADMIN))
    for rpc in ("Counters.Create", "Counters.Raise", "Buckets.Adjust", "Buckets.Restore"):
        with refused("PERMISSION_DENIED", "admin"):
            user.call(rpc)
    admin.call("Counters.Create", name=f"by_{transport}", start=7)
    assert user.ids(f"by_{transport}") == ["7"]
    assert "s3cret" not in guarded.log + str(admin.status())


def test_a_bound_token_stays_in_its_scope(guarded, transport):
    payer = guarded.client(transport, token=PAYER)
    begin = {"request_id": transport, "fingerprint": "f"}
    assert payer.call("Requests.Begin", scope="Payments", **begin).outcome == "acquired"
    with refused("PERMISSION_DENIED", "scope"):
        payer.call("Requests.Begin", scope="refunds", **begin)


def test_a_browser_gives_the_token_as_a_password(guarded):
    assert any("Basic" in way for way in guarded.http.get("/").headers.get_all("WWW-Authenticate"))
    for pair, code in [(f"me:{USER}", 200), (f"{USER}:", 401), (USER, 401)]:
        headers = {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}
        for path in ("/", "/metrics", "/v1/status"):
            assert guarded.http.get(path, headers=headers).status == code


@pytest.mark.parametrize(
    "setting, opened",
    [
        ("auth.open_metrics", {"/metrics"}),
        ("auth.open_status", {"/", "/v1/status", "/v1/slots", "/v1/decode/1"}),
    ],
)
def test_a_setting_opens_its_own_paths_and_no_more(lab, setting, opened):
    daemon = lab.daemon(lab.redis(), {"auth.tokens": USER, setting: True})
    paths = ["/", "/metrics", *(path.format(kind="time", id=1) for path, _, _ in openapi.routes())]
    assert {path for path in paths if daemon.http.get(path).status != 401} == opened
    with refused("UNAUTHENTICATED"):
        daemon.nng.status()


def test_tokens_rotate_on_open_connections_and_a_bad_file_changes_nothing(lab):
    file = lab.path("tokens")
    file.write_text(f"{USER}\n")
    daemon = lab.daemon(lab.redis(), {"auth.tokens_file": file})
    old = [daemon.client(transport, token=USER) for transport in TRANSPORTS]
    new = [daemon.client(transport, token=NEW) for transport in TRANSPORTS]

    file.write_text("")
    daemon.signal(signal.SIGHUP)
    daemon.wait_for_log(f"auth.tokens_file.*{file.name}")
    assert all(map(is_served, old)) and not any(map(is_served, new))
    assert not is_served(daemon.nng)

    file.write_text(f"\ufeff{NEW}\r\n")
    daemon.signal(signal.SIGHUP)
    wait_for(lambda: all(map(is_served, new)))
    assert not any(map(is_served, old))


@pytest.mark.parametrize("setting", ["listen", "grpc", "http"])
def test_an_address_that_others_can_reach_needs_tokens(lab, setting):
    address = f"{'tcp://' if setting == 'listen' else ''}0.0.0.0:{free_port()}"
    daemon = lab.daemon(lab.redis(), {setting: address}, wait=False)
    assert daemon.wait() != 0
    assert address in daemon.log and "auth.anonymous" in daemon.log


def test_tls_serves_those_who_trust_the_certificate_and_no_plain_text(lab, certificates):
    daemon = lab.daemon(lab.redis(), tls=certificates)
    strangers = Certificates(lab.path("strangers"))
    for transport in TRANSPORTS:
        client = daemon.client(transport)
        assert [len(client.snowflakes(count)) for count in (1, 100_000, 1)] == [1, 100_000, 1]
        assert not is_served(secure_client(lab, daemon, transport, strangers))
    assert not is_served(lab.own(HttpClient(daemon.http_address)))
    assert not is_served(lab.own(GrpcClient(daemon.grpc_address)))
    url = f"{daemon.http_url}/v1/ids/time"
    assert '"ids"' in run("curl", "-sS", "--http2", "--cacert", certificates.ca, url).stdout


def test_mutual_tls_needs_a_certificate_from_the_right_authority(lab, certificates):
    daemon = lab.daemon(lab.redis(), tls=certificates, mutual=True)
    stranger = Certificates(lab.path("strangers")).client
    for transport in TRANSPORTS:
        for identity, served in [(None, False), (stranger, False), (certificates.client, True)]:
            client = secure_client(lab, daemon, transport, certificates, identity)
            assert is_served(client) == served, (transport, identity)

    context, session = certificates.context(certificates.client), None
    for resumed in (False, True):
        plain = socket.create_connection(("127.0.0.1", daemon.http_port))
        with context.wrap_socket(plain, server_hostname="localhost", session=session) as sock:
            sock.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
            assert b" 200 " in sock.recv(1000) and sock.session_reused == resumed
            session = sock.session


def test_certificates_reload_and_a_bad_pair_changes_nothing(lab):
    old, new = Certificates(lab.path("old")), Certificates(lab.path("new"))
    daemon = lab.daemon(lab.redis(), tls=old)
    connected = [daemon.client(transport) for transport in TRANSPORTS]
    assert all(map(is_served, connected))

    def served_by(trusted):
        return [is_served(secure_client(lab, daemon, each, trusted)) for each in TRANSPORTS]

    shutil.copy(new.server.cert, old.server.cert)
    daemon.signal(signal.SIGHUP)
    daemon.wait_for_log("tls.key_file")
    assert all(served_by(old))

    shutil.copy(new.server.key, old.server.key)
    daemon.signal(signal.SIGHUP)
    wait_for(lambda: all(served_by(new)))
    assert not any(served_by(old))
    assert all(map(is_served, connected[1:]))


def test_a_bad_tls_file_is_named_at_start(lab, certificates):
    encrypted = lab.path("encrypted")
    run(
        *"openssl pkey -aes256 -passout pass:word -in".split(),
        certificates.server.key,
        "-out",
        encrypted,
    )
    redis = lab.redis()
    for setting, value, cause in [
        ("tls.cert_file", lab.path("missing"), "No such file"),
        ("tls.cert_file", certificates.server.key, "PEM certificates"),
        ("tls.key_file", certificates.client.key, "the certificate's PEM key"),
        ("tls.key_file", encrypted, "no passphrase"),
        ("tls.key_file", None, ""),
        ("tls.client_ca_file", certificates.server.key, "PEM certificates"),
    ]:
        daemon = lab.daemon(redis, {setting: value, "listen": "off"}, tls=certificates, wait=False)
        assert daemon.wait() != 0
        assert setting in daemon.log and cause in daemon.log


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://shop.example"},
        {"Origin": "null"},
        {"Origin": "http://localhost:1", "Host": "localhost:17"},
        {"Referer": "https://shop.example/localhost", "Host": "localhost"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "shop.example:7471", "Origin": "http://shop.example:7471"},
        {"Host": "127.0.0.1.shop.example"},
        {"Host": "localhost.shop.example"},
        {"Host": "notlocalhost"},
        {"Host": "0.0.0.0:7471"},
        {"Host": "[::]:7471"},
        {"Host": "[::ffff:7f00:1]:7471"},
    ],
    ids=str,
)
def test_a_page_on_another_origin_or_a_rebound_name_is_refused(shared, headers):
    for method, path in [("GET", "/v1/ids/time"), ("POST", "/v1/ids/time"), ("GET", "/metrics")]:
        response = shared.http.request(method, path, headers=headers)
        assert (response.status, response.json()["error"]["status"]) == (403, "PERMISSION_DENIED")
    assert shared.http.get("/readyz", headers=headers).status == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "LocalHost:7471", "Origin": "http://localhost:7471"},
        {"Host": "firn.localhost.", "Referer": "http://firn.localhost./"},
        {"Host": "[::1]:7471", "Sec-Fetch-Site": "none"},
        {"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"},
    ],
    ids=str,
)
def test_the_daemons_own_pages_and_names_are_served(shared, headers):
    assert shared.http.get("/v1/ids/time", headers=headers).status == 200


def test_a_caller_with_a_token_may_use_any_name(guarded):
    http = guarded.client("http", token=USER)
    assert http.get("/v1/ids/time", headers={"Host": "firn.shop.example"}).status == 200


def test_a_made_up_token_does_not_show_a_rebound_name_the_open_pages(lab):
    opened = {"auth.open_status": True, "auth.open_metrics": True}
    daemon = lab.daemon(lab.redis(), {"auth.tokens": USER} | opened)
    for path in ("/v1/status", "/metrics"):
        for token, code in [(NEW, 401), (USER, 200)]:
            headers = {"Host": "shop.example", "Authorization": f"Bearer {token}"}
            assert daemon.http.get(path, headers=headers).status == code


def test_a_scope_after_a_comma_does_not_become_a_token(lab):
    tokens = f"{PAYER} scope=payments,subscription-renewals"
    daemon = lab.daemon(lab.redis(), env={"FIRN_AUTH_TOKENS": tokens}, wait=False)
    assert daemon.wait() != 0
    assert "scope=NAME" in daemon.log and "renewals" not in daemon.log
