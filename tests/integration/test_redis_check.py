"""What `firnd --check` says of live servers: logins, TLS, blocked commands and durability."""

import pytest

from harness import Certificates, build, firnd_check, free_port
from harness.topologies import Cluster, Replicated, Sentinels

ALL_WORKS = "state machines will work"


def check(url, settings=None, status=0):
    done = firnd_check("--redis", url, settings=settings, status=status)
    output = done.stdout + done.stderr
    assert "hunter2" not in output
    return output


def refusal(url, settings=None):
    return check(url, settings, status=1)


def serve_tls(lab, certificates, identity=None, clients="no"):
    port, (cert, key) = free_port(), identity or certificates.server
    options = ["--tls-port", port, "--tls-cert-file", cert, "--tls-key-file", key]
    options += ["--tls-ca-cert-file", certificates.ca, "--tls-auth-clients", clients]
    return lab.redis(*options, durable=True), port


def test_a_durable_server_serves_everything_and_is_left_empty(lab):
    redis = lab.redis(durable=True)
    assert ALL_WORKS in check(redis.url)
    assert redis.client.dbsize() == 0


def test_settings_are_compared_with_the_namespace_and_leave_it_as_it_was(lab):
    redis, settings = lab.redis(), {"namespace": "check"}
    assert 'namespace "check": new' in check(redis.url, settings)
    daemon = lab.daemon(redis, settings, wait=False)
    daemon.wait_for_log("lease acquired")
    daemon.kill()
    stored = redis.client.hgetall("firn:{check}")

    assert "has this layout and time zone" in check(redis.url, settings)
    output = refusal(redis.url, settings | {"layout": "js53"})
    assert "bits=41/5/5/12" in output and "bits=40/2/4/7" in output and "will work" not in output
    assert 'timezone is "UTC' in refusal(redis.url, settings | {"timezone": "Asia/Tokyo"})
    assert redis.client.hgetall("firn:{check}") == stored


def test_listeners_that_could_not_start_are_refused(lab, certificates):
    url = lab.redis().url
    for exposed in ({"http": "0.0.0.0:1"}, {"grpc": "[::]:1"}, {"listen": "tcp://*:1"}):
        assert "other hosts can reach" in refusal(url, exposed)
        check(url, exposed | {"auth.anonymous": "true"})
    check(url, {"listen": f"ipc://{lab.path('socket')},tcp://[::1]:1", "http": "off"})

    cert, key = certificates.server
    check(url, {"tls.cert_file": cert, "tls.key_file": key})
    assert "missing" in refusal(url, {"tls.cert_file": cert, "tls.key_file": lab.path("missing")})


def test_a_stock_server_serves_ids_and_is_told_what_to_set(lab):
    output = check(lab.redis().url)
    assert "IDs and token buckets will work" in output and "will be refused" in output
    assert '"appendonly yes"' in output and '"appendfsync always"' in output


def test_blocked_config_needs_trust(lab):
    redis = lab.redis("--rename-command", "CONFIG", "", durable=True)
    assert 'redis.durability = "trust"' in check(redis.url)
    assert ALL_WORKS in check(redis.url, {"redis.durability": "trust"})


@pytest.mark.parametrize("acl", ["+@all", "-@dangerous"])
def test_replicas_are_counted_with_or_without_info(lab, acl):
    servers = Replicated(lab, replicas=2)
    servers.primary().client.execute_command(f"ACL SETUSER firn on >pw ~firn:* +@all {acl}")
    output = check(f"redis://firn:pw@{servers.primary().address}")
    assert ("blocked" in output) == (acl == "-@dangerous")
    assert "replicas    2" in output


def test_the_documented_acl_is_enough(lab):
    page = (build.ROOT / "docs" / "redis.md").read_text()
    rule = next(line for line in page.splitlines() if line.startswith("ACL SETUSER firn"))
    redis = lab.redis(durable=True)
    redis.client.execute_command(*rule.split())
    url = f"redis://firn:PASSWORD@{redis.address}/1"
    assert ALL_WORKS in check(url)

    machine = {"machines.order.initial": "new", "machines.order.transitions": "new -> paid"}
    firnd = lab.daemon(url, {"buckets.api.quota": 5} | machine)
    firnd.nng.call("Counters.Create", name="orders")
    assert firnd.nng.ids("orders") and firnd.nng.ids("business", user="u")
    firnd.nng.call("Requests.Begin", scope="s", request_id="r", fingerprint="f", owner="owner")
    firnd.nng.call("Requests.Complete", scope="s", request_id="r", owner="owner")
    firnd.nng.call("Buckets.Take", policy="api", key="k", request_id="r")
    firnd.nng.call("States.Create", machine="order", id="1")
    assert redis.client.execute_command("ACL", "LOG") == []
    assert list(redis.client.info("keyspace")) == ["db1"]


def test_blocked_wait_stops_only_durable_calls(lab):
    output = check(lab.redis("--rename-command", "WAIT", "", durable=True).url)
    assert "refused WAIT" in output and "will be refused" in output


def test_time_refused_in_scripts_is_said_plainly(lab):
    redis = lab.redis()
    redis.client.execute_command("ACL SETUSER firn on >pw ~* +@all -time")
    assert "refuses TIME in scripts" in refusal(f"redis://firn:pw@{redis.address}")


def test_a_wrong_clock_is_refused(lab):
    clock = lab.clock()
    clock.step(3600)
    assert "differ by more than 10 s" in refusal(lab.redis(clock=clock).url)


def test_passwords_come_from_the_url_a_setting_or_a_file(lab):
    redis = lab.redis(password="hunter2")
    bare, file = f"redis://{redis.address}", lab.path("password")
    file.write_bytes(b"\xef\xbb\xbfhunter2\r\n")
    check(redis.url)
    check(bare, {"redis.password": "hunter2"})
    check(bare, {"redis.username": "default", "redis.password_file": file})

    assert "set redis.password" in refusal(bare)
    assert "WRONGPASS" in refusal(bare, {"redis.password": "hunter22"})
    assert "keep one" in refusal(redis.url, {"redis.password_file": file})
    assert "keep one" in refusal(redis.url, {"redis.password": "other"})
    assert "redis://:PASSWORD@" in refusal(f"redis://hunter2@{redis.address}")
    assert "redis.password_file" in refusal(bare, {"redis.password_file": lab.path("missing")})
    assert "cannot select the database" in refusal(f"{redis.url}/99")


def test_a_unix_socket_works(lab):
    path = lab.path("redis socket")
    lab.redis("--unixsocket", path, password="hunter2")
    check(f"unix://:hunter2@{path}?db=2")


def test_tls_is_verified_by_default(lab, certificates):
    redis, port = serve_tls(lab, certificates)
    trusting = {"redis.ca_file": certificates.ca}
    assert ALL_WORKS in check(f"rediss://localhost:{port}", trusting)
    assert ALL_WORKS in check(f"rediss://127.0.0.1:{port}", trusting)

    url = f"rediss://127.0.0.1:{port}"
    assert "certificate is not trusted" in refusal(url)
    assert "not trusted" in refusal(url, {"redis.ca_file": Certificates(lab.path("other")).ca})
    check(url, {"redis.verify_tls": "false"})

    assert "needs rediss" in refusal(f"redis://127.0.0.1:{port}")
    assert "does not start with rediss" in refusal(redis.url, trusting)
    assert "TLS handshake" in refusal(f"rediss://{redis.address}", trusting)
    assert "No such file" in refusal(url, {"redis.ca_file": lab.path("missing")})


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
def test_a_certificate_for_another_host_is_refused(lab, certificates, host):
    _, port = serve_tls(lab, certificates, certificates.issue("stranger", "DNS:other.test"))
    output = refusal(f"rediss://{host}:{port}", {"redis.ca_file": certificates.ca})
    assert "not valid for this host" in output


def test_a_client_certificate_is_shown(lab, certificates):
    _, port = serve_tls(lab, certificates, clients="yes")
    url, settings = f"rediss://127.0.0.1:{port}", {"redis.ca_file": certificates.ca}
    assert "asked for a client certificate" in refusal(url, settings)
    settings["redis.cert_file"] = certificates.client.cert
    assert "redis.key_file" in refusal(url, settings | {"redis.key_file": certificates.server.key})
    assert ALL_WORKS in check(url, settings | {"redis.key_file": certificates.client.key})


def test_the_wrong_kind_of_server_is_named(lab):
    servers = Sentinels(lab, sentinels=1)
    primary, sentinel = servers.primary().address, servers.sentinels[0].address
    assert "Connection refused" in refusal(f"redis://127.0.0.1:{free_port()}")
    assert "is a replica" in refusal(servers.replicas()[0].url)
    assert "use redis-sentinel://" in refusal(f"redis://{sentinel}")
    assert "not a Sentinel" in refusal(f"redis-sentinel://{primary}/main")
    assert "does not know that name" in refusal(f"redis-sentinel://{sentinel}/other")
    assert "not part of a Cluster" in refusal(f"redis-cluster://{primary}")


def test_only_a_majority_of_sentinels_is_believed(lab):
    servers = Sentinels(lab, durable=True, password="hunter2", sentinel_password="hunter23")
    login = {"redis.sentinel_password": "hunter23"}
    assert "set redis.sentinel_password" in refusal(servers.url)

    first, second, _ = servers.sentinels
    first.pause()
    assert ALL_WORKS in check(servers.url, login)
    second.kill()
    assert "no majority of the 3 Sentinels" in refusal(servers.url, login)


def test_one_sentinel_under_two_names_has_one_vote(lab):
    port = Sentinels(lab, sentinels=1).sentinels[0].port
    url = f"redis-sentinel://localhost:{port},127.0.0.1:{port},127.0.0.1:{free_port()}/main"
    assert "no majority" in refusal(url)


def test_a_cluster_is_found_from_any_live_member(lab):
    cluster = Cluster(lab, shards=2, replicas=0, durable=True, password="hunter2")
    other = next(s for s in cluster.servers if s is not cluster.primary("firn:{default}"))
    url = f"redis-cluster://:hunter2@127.0.0.1:{free_port()},{other.address}"
    assert ALL_WORKS in check(url)
    assert "use redis-cluster://" in refusal(other.url)
