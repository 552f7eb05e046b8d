"""Tokens on every transport."""

import base64
import signal

import grpc
import pytest

import openapi
from harness import TRANSPORTS, free_port, refused, wait_for

USER, ADMIN, PAYER, NEW = (f"{name}-s3cret-0123456789" for name in ("user", "admin", "pay", "new"))
TOKENS = f"{USER},{ADMIN} admin,{PAYER} scope=payments"


@pytest.fixture(scope="module")
def guarded(shared_lab):
    redis = shared_lab.redis(durable=True)
    return shared_lab.daemon(redis, {"log.level": "debug"}, env={"FIRN_AUTH_TOKENS": TOKENS})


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
    clients = [daemon.client(each, token=token) for token in (USER, NEW) for each in TRANSPORTS]

    def served():
        return [client.token for client in clients if client.is_served()]

    file.write_text("")
    daemon.signal(signal.SIGHUP)
    daemon.wait_for_log(f"auth.tokens_file.*{file.name}")
    assert served() == [USER] * 3
    assert not daemon.nng.is_served()

    file.write_text(f"\ufeff{NEW}\r\n")
    daemon.signal(signal.SIGHUP)
    wait_for(lambda: served() == [NEW] * 3, "only the new token to be served")


@pytest.mark.parametrize("setting", ["listen", "grpc", "http"])
def test_an_address_that_others_can_reach_needs_tokens(lab, setting):
    address = f"{'tcp://' if setting == 'listen' else ''}0.0.0.0:{free_port()}"
    log = lab.failed_start(lab.redis(), {setting: address})
    assert address in log and "auth.anonymous" in log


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
    log = lab.failed_start(lab.redis(), env={"FIRN_AUTH_TOKENS": tokens})
    assert "scope=NAME" in log and "renewals" not in log
