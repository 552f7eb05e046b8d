"""firnd --check refuses the listeners that a start would refuse."""

import pytest

from harness import firnd_check, run


@pytest.mark.parametrize(
    "words, cause",
    [
        ("--http 127.0.0.1", "expected HOST:PORT"),
        ("--http 7471", "expected HOST:PORT"),
        ("--http http://127.0.0.1:7471", "expected HOST:PORT"),
        ("--grpc 127.0.0.1:99999", "expected HOST:PORT"),
        ("--listen 127.0.0.1:7470", "expected tcp://HOST:PORT"),
        ("--listen tls+tcp://127.0.0.1:7470", "tls.cert_file"),
        ("--set tls.client_ca_file=ca.pem", "tls.cert_file"),
        ("--log-level debug", "did you mean --set log.level=VALUE?"),
    ],
)
def test_a_mistake_is_named(words, cause):
    assert cause in firnd_check(*words.split(), status=1).stderr


def test_the_addresses_of_a_running_daemon_pass(lab, certificates):
    path = f"ipc://{lab.directory}/s"
    daemon = lab.daemon(lab.redis(), tls=certificates, args=["--listen", path])
    again = run(*daemon.command, "--listen", daemon.url, "--check")
    assert "has this layout" in again.stdout
