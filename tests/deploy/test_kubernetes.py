"""The manifests, before a real API server and as running pods."""

import json
import re
import shutil
from functools import partial

import pytest
import yaml
from kubelet import OVERLAYS, Kubelet, render
from sandbox import Network, bind, needs_root

from harness import assert_unique, build, run, wait_for

pytestmark = [pytest.mark.all, needs_root]

TOKEN = "token-for-the-manifests"
PASSWORD = "a $tr\"ange' pass#word"
SECRETS = {"firn-tokens": {"tokens": f"{TOKEN} admin\n"}, "firn-redis": {"password": PASSWORD}}


def start_api_server(lab):
    """Returns a function that runs kubectl against it."""
    host = Network(lab).hub
    home = lab.directory
    (home / "tokens").write_text(f"{TOKEN},admin,1,system:masters\n")
    run("openssl", "genrsa", "-out", home / "key", "2048")
    lab.process(*host.enter, "etcd", "--data-dir", home / "etcd", "--unsafe-no-fsync")
    lab.process(
        *host.enter,
        "kube-apiserver",
        "--etcd-servers=http://127.0.0.1:2379",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        "--service-cluster-ip-range=10.96.0.0/24",
        "--service-account-issuer=https://localhost",
        f"--service-account-key-file={home}/key",
        f"--service-account-signing-key-file={home}/key",
        f"--token-auth-file={home}/tokens",
        f"--cert-dir={home}/certificates",
    )

    def kubectl(*words, **options):
        return host.run(
            *("kubectl", "--server=https://127.0.0.1:6443", f"--token={TOKEN}"),
            *(f"--certificate-authority={home}/certificates/apiserver.crt", "--warnings-as-errors"),
            *words,
            env={"HOME": home, "KUBECONFIG": "/dev/null"},
            **options,
        )

    def is_ready():
        return kubectl("get", "--raw=/readyz", status=None).returncode == 0

    wait_for(is_ready, "the API server", 150, interval=1)
    return kubectl


def test_an_api_server_accepts_every_overlay_without_a_warning(lab):
    kubectl = start_api_server(lab)
    kubectl("create", "namespace", "firn")
    kubectl("label", "namespace", "firn", "pod-security.kubernetes.io/warn=restricted")
    apply = ("apply", "--namespace=firn", "--dry-run=server")
    for overlay in OVERLAYS.iterdir():
        assert "deployment.apps/firn created" in kubectl(*apply, "-k", overlay).stdout

    for good, bad, complaint in [
        ("minReadySeconds", "minReadySecs", "unknown field"),
        ("runAsNonRoot: true", "runAsNonRoot: false", "PodSecurity"),
    ]:
        spoilt = render("managed").replace(good, bad)
        assert complaint in kubectl(*apply, "-f", "-", input=spoilt, status=1).stderr


def test_the_manifests_name_this_version_and_hold_no_secret():
    version = run(build.program("firnd"), "--version").stdout.split()[-1]
    for overlay in OVERLAYS.iterdir():
        text = render(overlay)
        assert f"image: firn:{version}\n" in text
        assert "Secret" not in {manifest["kind"] for manifest in yaml.safe_load_all(text)}


def firn(kubelet, *words, token=TOKEN, **options):
    """Runs the command inside a pod, against the headless Service."""
    container = kubelet.pods["firn-0"].containers["firnd"]
    command = ("firn", "--server", "tcp://firn-headless:7470", *words)
    return container.exec("env", f"FIRN_TOKEN={token}", *command, **options)


def assert_serves(kubelet):
    assert all(pod.passes("livenessProbe") for pod in kubelet.pods.values())
    ids = firn(kubelet, "next", "-n", 100).stdout.split()
    assert len(ids) == 100
    assert_unique(ids)
    assert re.search(r"\bfirn-\d\b", firn(kubelet, "decode", ids[0]).stdout)
    assert firn(kubelet, "next", token="not-the-right-token", status=None).returncode != 0
    firn(kubelet, "counter", "create", "orders", "--start", 7)
    assert firn(kubelet, "next", "orders").stdout == "7\n"


def test_pods_with_one_redis_serve_and_outlive_it(lab):
    kubelet = Kubelet(lab, "redis", SECRETS).start()
    assert_serves(kubelet)

    kubelet.pods["firn-redis-0"].containers["redis"].process.kill()
    pod = kubelet.pods["firn-0"]
    pod.containers["firnd"].process.wait_for_log("Redis is unreachable")
    assert pod.passes("livenessProbe") and pod.passes("readinessProbe")
    assert firn(kubelet, "next").stdout.strip().isdigit()


def test_pods_reach_a_managed_redis_over_tls(lab, certificates):
    outside = {"url": "rediss://redis.example:6380", "password": PASSWORD}
    kubelet = Kubelet(lab, "managed", SECRETS | {"firn-redis": outside})
    identity = certificates.issue("managed", "DNS:redis.example")
    lab.process(
        *kubelet.network.host("redis.example").enter,
        *(build.redis_server(), "--port", 0, "--tls-port", 6380, "--tls-auth-clients", "no"),
        *("--tls-cert-file", identity.cert, "--tls-key-file", identity.key),
        *("--dir", lab.directory, "--appendonly", "yes", "--appendfsync", "always"),
        *("--requirepass", PASSWORD),
    )
    trusted = lab.path("authorities")
    trusted.mkdir()
    shutil.copyfile(certificates.ca, trusted / "ca.pem")
    run("openssl", "rehash", trusted)
    kubelet.image_mounts += bind(trusted, "/etc/ssl/certs")
    assert_serves(kubelet.start())


def test_a_region_pins_its_datacenter(lab):
    kubelet = Kubelet(lab, "region", SECRETS | {"firn-region": {"datacenter": "7"}}).start()
    decoded = firn(kubelet, "--json", "decode", firn(kubelet, "next").stdout.strip()).stdout
    assert json.loads(decoded)["datacenter"] == 7


def test_a_primary_that_comes_back_empty_does_not_empty_its_replicas(lab):
    kubelet = Kubelet(lab, "sentinel", SECRETS).start()
    pods = [kubelet.pods[f"firn-redis-{i}"] for i in range(3)]

    def ask(pod, *words):
        return pod.containers["redis"].exec("redis-cli", *words, status=None).stdout

    def knows_everyone(pod):
        record = ask(pod, "-p", 26379, "sentinel", "master", "firn")
        return "num-slaves\n2\n" in record and "num-other-sentinels\n2\n" in record

    wait_for(lambda: all(map(knows_everyone, pods)), "the Sentinels to meet", 60, interval=1)
    assert_serves(kubelet)

    for container in pods[0].containers.values():
        container.process.kill()
    run("find", pods[0].volumes["data"], "-mindepth", 1, "-delete")
    for container in pods[0].containers.values():
        container.process.start()
    wait_for(lambda: ask(pods[0], "role").startswith("slave"), "a failover", 90, interval=1)
    pods[0].wait_ready()
    wait_for(lambda: knows_everyone(pods[0]), "the new Sentinel to catch up", 60, interval=1)
    show = partial(firn, kubelet, "counter", "show", "orders")
    assert "start: 7" in wait_for(show, "the counter", 30, AssertionError, interval=1).stdout
