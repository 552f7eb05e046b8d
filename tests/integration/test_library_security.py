"""Tokens and TLS in libfirn and firn."""

import pytest

from harness import Certificates, build, refused, run
from harness.library import Driver, connect

TOKEN, ADMIN = "a-token-for-using", "a-token-for-an-admin"


@pytest.fixture(scope="module")
def secured(shared_lab, certificates):
    settings = {"auth.tokens": [TOKEN, f"{ADMIN} admin"]}
    daemon = shared_lab.daemon(
        shared_lab.redis(durable=True), settings, tls=certificates, mutual=True, token=TOKEN
    )
    return f"tls+tcp://localhost:{daemon.port}"


@pytest.fixture
def options(certificates):
    cert_file, key_file = certificates.client
    return {
        "token": TOKEN,
        "ca_file": certificates.ca,
        "cert_file": cert_file,
        "key_file": key_file,
    }


@pytest.mark.threaded
def test_a_token_and_certificates_give_access(secured, lab, options):
    client = connect(lab, secured, **options)
    assert len(client.spread("threads", 4, "text", kind="uuid7", count=20000)[3]) == 20000

    both = lab.path("both.pem")
    pem = options["cert_file"].read_text() + options["key_file"].read_text()
    both.write_bytes(b"\xef\xbb\xbf" + pem.replace("\n", "\r\n").strip().encode())
    assert client.driver.open(secured, **options | {"cert_file": both, "key_file": None}).next()


def test_the_server_is_verified(secured, lab, options):
    stranger = Certificates(lab.path("certificates"))
    driver = Driver(lab)
    for change in ({"ca_file": None}, {"ca_file": stranger.ca}, {"tls_server_name": "other.test"}):
        with refused("UNAUTHENTICATED", "FIRN_CA_FILE", "FIRN_SERVER_NAME"):
            driver.open(secured, **options | change).next()
    by_address = secured.replace("localhost", "127.0.0.1")
    assert driver.open(by_address, **options, tls_server_name="localhost").next()


def test_a_client_without_the_right_certificate_or_scheme_is_told(secured, lab, options):
    driver = Driver(lab)
    bare = options | {"cert_file": None, "key_file": None, "timeout_ms": 2000}
    (answer,) = driver.open(secured, **bare).answers("next")
    assert answer.status != "OK" and "client certificate" in answer.result
    (answer,) = driver.open(secured.removeprefix("tls+"), timeout_ms=2000).answers("next")
    assert answer.status != "OK" and "tls+tcp://" in answer.result


def test_a_refused_token_is_read_again_from_its_file(secured, lab, options):
    path = lab.path("token")
    path.write_text("the-token-of-yesterday\n")
    client = connect(lab, secured, **options | {"token": None, "token_file": path})
    (answer,) = client.answers("next")
    assert answer.status == "UNAUTHENTICATED" and "yesterday" not in answer.result
    path.write_bytes(b"\xef\xbb\xbf " + TOKEN.encode() + b"\r\n")
    assert client.next()


def test_bad_credentials_are_refused_when_opening(lab, options):
    driver, url, notes = Driver(lab), "tls+tcp://localhost:1", lab.path("notes")
    notes.write_text("secret admin\n")
    mistakes = [
        ({"ca_file": lab.path("missing")}, "No such file"),
        ({"ca_file": lab.directory}, "directory"),
        ({"cert_file": notes}, "not a PEM"),
        ({"cert_file": None}, "without its certificate"),
        ({"token_file": notes}, "choose one"),
        ({"token": None, "token_file": notes}, "one token and nothing else"),
    ]
    for change, mention in mistakes:
        with refused("INVALID_ARGUMENT", mention):
            driver.open(url, **options | change)
    with refused("INVALID_ARGUMENT", "tls+tcp://"):
        driver.open("localhost:1", **options)


def test_tls_works_in_a_child_only_if_its_parent_has_not_called(secured, lab, options):
    client = connect(lab, secured, **options)
    assert all(client.spread("children", 2, "next"))
    client.next()
    with refused("FAILED_PRECONDITION", "forked child"):
        client.spread("children", 1, "next")


def test_the_command_reads_credentials_from_its_environment(secured, options):
    env = {f"FIRN_{name.upper()}": value for name, value in options.items()}
    env["FIRN_SERVER"] = secured
    firn = build.program("firn")
    assert int(run(firn, "next", env=env).stdout) > 0
    run(firn, "next", env=env | {"FIRN_TOKEN": ""}, status=5)
    run(firn, "counter", "create", "guarded", env=env, status=5)
    run(firn, "counter", "create", "guarded", env=env | {"FIRN_TOKEN": ADMIN})
    refusal = run(firn, "next", "--token", TOKEN, env=env, status=2).stderr
    assert "FIRN_TOKEN" in refusal and TOKEN not in refusal
