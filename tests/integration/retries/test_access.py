"""Signed request IDs, and what a token may do."""

import hashlib
import hmac
import signal

import pytest

from harness import TRANSPORTS, RpcError, fresh, refused, wait_for
from harness.retries import CONFIG, Request

OLD_KEY, NEW_KEY = "old-" * 8, "new-" * 8
SIGNED = {"guard.scopes.signed.signed_ids": True}


def issue(client, scope="signed", **fields):
    return list(client.call("Requests.IssueIds", scope=scope, **fields).request_ids)


def is_signed_by(key, id):
    nonce, signature = id.split(".")
    digest = hmac.new(key.encode(), f"default\nsigned\n{nonce}".encode(), hashlib.sha256)
    return signature == digest.hexdigest()[:32]


def test_a_signed_scope_accepts_only_its_own_ids(tools, transport):
    client = tools[1].client(transport)
    (id,) = issue(tools[0].client(transport), "Signed")
    altered = [id[:at] + "ab"[id[at] == "a"] + id[at + 1 :] for at in (0, 32, 64)]
    for wrong in (fresh(), id[:-1], id + "0", id.upper(), *issue(client, "sealed"), *altered):
        with refused("INVALID_ARGUMENT", "not signed"):
            Request(client, "signed", wrong).begin()
    assert Request(client, "signed", id).finish().begin().outcome == "replay"


def test_up_to_a_thousand_ids_are_issued_at_once(tools):
    assert len(set(issue(tools[0].nng, count=1000))) == 1000
    with refused("INVALID_ARGUMENT", "count is 1001"):
        issue(tools[0].nng, count=1001)


def test_issuing_without_a_key_names_the_setting(shared):
    with refused("FAILED_PRECONDITION", "guard.signing_keys"):
        issue(shared.nng)


def test_keys_rotate_without_a_restart(lab):
    keys = lab.path("keys")
    keys.write_text(OLD_KEY)
    daemon = lab.daemon(lab.redis(durable=True), SIGNED | {"guard.signing_keys_file": keys})
    running, waiting, late = (Request(daemon.nng, "signed", i) for i in issue(daemon.nng, count=3))
    owner = running.begin().owner

    def rotate(text):
        keys.write_bytes(text.encode())
        daemon.signal(signal.SIGHUP)

    rotate(f"\ufeff# the first key signs\r\n {NEW_KEY} \r\n\r\n{OLD_KEY}")
    wait_for(lambda: is_signed_by(NEW_KEY, *issue(daemon.nng)), "the new key to sign")
    assert waiting.begin().outcome == "acquired"

    rotate("short\n")
    daemon.wait_for_log("at least 16 bytes")
    assert waiting.begin().outcome == "in_progress"

    def is_refused():
        try:
            return not late.begin()
        except RpcError as error:
            return "not signed" in error.message

    rotate(NEW_KEY)
    wait_for(is_refused, "the old key to be retired")
    running.complete(owner)
    assert OLD_KEY not in daemon.log and NEW_KEY not in daemon.log


@pytest.mark.parametrize(
    "settings, cause",
    [
        (SIGNED, "guard.signing_keys"),
        ({"guard.signing_keys": "tiny-secret"}, "at least 16 bytes"),
        ({"guard.signing_keys": [fresh() for _ in range(9)]}, "more than 8"),
        ({"guard.signing_keys_file": "absent"}, "absent"),
    ],
    ids=["none", "short", "many", "unreadable"],
)
def test_unusable_keys_stop_the_start(lab, settings, cause):
    log = lab.failed_start(lab.redis(), settings)
    assert cause in log and "tiny-secret" not in log


def test_a_token_reaches_only_its_scopes_and_only_an_admin_adjusts(lab, tools):
    bound, admin = fresh(), fresh()
    tokens = {"auth.tokens": [f"{bound} scope=Payments", f"{admin} admin"]}
    daemon = lab.daemon(tools[0].redis, tokens, config=CONFIG, token=admin)
    refund = Request(daemon.nng, "refunds").finish()
    payment = Request(daemon.nng, "payments").finish()
    assert payment.inspect().fingerprint == "pay 5"
    for transport in TRANSPORTS:
        client = daemon.client(transport, token=bound)
        assert payment.begin(via=client).outcome == "replay"
        assert payment.inspect(via=client).fingerprint == ""
        for forbidden in (
            lambda: refund.begin(via=client),
            lambda: refund.inspect(via=client),
            lambda: refund.abort("me", via=client),
            lambda: issue(client),
            lambda: client.call("Buckets.Adjust", policy="slow", key="k", quota=9, period_ms=9),
            lambda: client.call("Buckets.Restore", policy="slow", key="k"),
        ):
            with refused("PERMISSION_DENIED"):
                forbidden()
        both = [{"inspect": payment.names}, {"inspect": refund.names}]
        assert [r.status for r in client.call("Requests.Batch", operations=both).results] == [0, 7]
