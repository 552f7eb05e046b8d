"""TLS and mutual TLS on every transport."""

import shutil
import signal
import socket

from harness import TRANSPORTS, Certificates, GrpcClient, HttpClient, NngClient, run, wait_for


def secure_client(lab, daemon, transport, trusted, identity=None):
    if transport == "grpc":
        return lab.own(GrpcClient(daemon.grpc_address, trusted.ca, identity, timeout=5))
    kind, address = (
        (HttpClient, daemon.http_address) if transport == "http" else (NngClient, daemon.url)
    )
    return lab.own(kind(address, trusted.context(identity), timeout=5))


def test_tls_serves_those_who_trust_the_certificate_and_no_plain_text(lab, certificates):
    daemon = lab.daemon(lab.redis(), tls=certificates)
    strangers = Certificates(lab.path("strangers"))
    for transport in TRANSPORTS:
        client = daemon.client(transport)
        assert [len(client.snowflakes(count)) for count in (1, 100_000, 1)] == [1, 100_000, 1]
        assert not secure_client(lab, daemon, transport, strangers).is_served()
    assert not lab.own(HttpClient(daemon.http_address)).is_served()
    assert not lab.own(GrpcClient(daemon.grpc_address)).is_served()
    url = f"{daemon.http_url}/v1/ids/time"
    assert '"ids"' in run("curl", "-sS", "--http2", "--cacert", certificates.ca, url).stdout


def test_mutual_tls_needs_a_certificate_from_the_right_authority(lab, certificates):
    daemon = lab.daemon(lab.redis(), tls=certificates, mutual=True)
    stranger = Certificates(lab.path("strangers")).client
    for transport in TRANSPORTS:
        for identity, served in [(None, False), (stranger, False), (certificates.client, True)]:
            client = secure_client(lab, daemon, transport, certificates, identity)
            assert client.is_served() == served, (transport, identity)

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
    assert all(client.is_served() for client in connected)

    def served_by(trusted):
        return [secure_client(lab, daemon, each, trusted).is_served() for each in TRANSPORTS]

    shutil.copy(new.server.cert, old.server.cert)
    daemon.signal(signal.SIGHUP)
    daemon.wait_for_log("tls.key_file")
    assert all(served_by(old))

    shutil.copy(new.server.key, old.server.key)
    daemon.signal(signal.SIGHUP)
    wait_for(lambda: all(served_by(new)))
    assert not any(served_by(old))
    assert all(client.is_served() for client in connected[1:])


def test_a_bad_tls_file_is_named_at_start(lab, certificates):
    encrypted = lab.path("encrypted")
    encrypt = ("openssl", "pkey", "-aes256", "-passout", "pass:word")
    run(*encrypt, "-in", certificates.server.key, "-out", encrypted)
    redis = lab.redis()
    for setting, value, cause in [
        ("tls.cert_file", lab.path("missing"), "No such file"),
        ("tls.cert_file", certificates.server.key, "PEM certificates"),
        ("tls.key_file", certificates.client.key, "the certificate's PEM key"),
        ("tls.key_file", encrypted, "no passphrase"),
        ("tls.key_file", None, "needs both"),
        ("tls.client_ca_file", certificates.server.key, "PEM certificates"),
    ]:
        log = lab.failed_start(redis, {setting: value, "listen": "off"}, tls=certificates)
        assert setting in log and cause in log
