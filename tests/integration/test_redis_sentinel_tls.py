"""Sentinels and their servers over TLS, each asking for a client certificate."""

from harness import RpcError, firnd_check, free_port, wait_for
from harness.topologies import FAST_SYNC, TROUBLE, Sentinel


class TlsSentinels:
    """A primary, a replica and three Sentinels that know each other as `host` and a TLS port.

    Their plain ports are only for the test's own commands.
    """

    def __init__(self, lab, certificates, identity, host):
        files = {"cert": identity.cert, "key": identity.key, "ca-cert": certificates.ca}
        tls = {f"tls-{name}-file": path for name, path in files.items()}
        tls["tls-replication"] = "yes"

        def serve(port, *options):
            flags = [word for name, value in tls.items() for word in (f"--{name}", value)]
            flags += ["--tls-port", port, "--replica-announce-ip", host]
            return lab.redis(*FAST_SYNC, *flags, *options, durable=True)

        port = free_port()
        self.primary = serve(port)
        self.replica = serve(free_port(), "--replicaof", host, port)
        wait_for(lambda: self.replica.client.info()["master_link_status"] == "up", "the replica")

        lines = [f"{name} {value}" for name, value in tls.items()]
        lines += ["sentinel resolve-hostnames yes", "sentinel announce-hostnames yes"]
        lines += [f"sentinel monitor main {host} {port} 2"]
        lines += ["sentinel down-after-milliseconds main 1500"]
        lines += ["sentinel failover-timeout main 3000"]
        ports = [free_port() for _ in range(3)]
        self.sentinels = [lab.own(Sentinel(lab.path("sentinel"))) for _ in ports]
        for sentinel, own_port in zip(self.sentinels, ports):
            sentinel.configure([*lines, f"tls-port {own_port}"])
            sentinel.start()
        self.url = f"rediss-sentinel://{','.join(f'localhost:{port}' for port in ports)}/main"

    def wait_watched(self):
        def knows_all(sentinel):
            view = sentinel.client.sentinel_master("main")
            return (view["num-slaves"], view["num-other-sentinels"]) == (1, 2)

        wait_for(lambda: all(map(knows_all, self.sentinels)), "the Sentinels to meet")


def login(certificates):
    cert, key = certificates.client
    return {"redis.ca_file": certificates.ca, "redis.cert_file": cert, "redis.key_file": key}


def refusal(url, settings):
    return firnd_check("--redis", url, settings=settings, status=1).stderr


def test_a_failover_is_followed_by_name(lab, certificates):
    identity = certificates.issue("named", "DNS:localhost")
    servers = TlsSentinels(lab, certificates, identity, "localhost")
    firnd = lab.daemon(servers, login(certificates))
    firnd.nng.call("Counters.Create", name="orders", uncached=True)
    assert firnd.nng.ids("orders") == ["1"]
    load = lab.load(firnd.nng.snowflakes)
    servers.wait_watched()

    servers.primary.kill()
    # Sentinel disconnects every client of the replica that it promotes.
    wait_for(lambda: servers.replica.client.info()["role"] == "master", "a failover", 60, TROUBLE)
    firnd.wait_fresh()
    load.close()
    assert load.errors == []
    assert wait_for(lambda: int(firnd.nng.ids("orders")[0]), ignoring=RpcError) > 1


def test_each_refusal_names_its_cause(lab, certificates):
    identity = certificates.issue("named", "DNS:localhost")
    servers = TlsSentinels(lab, certificates, identity, "127.0.0.1")
    settings = login(certificates)

    assert "announce a name that is in it" in refusal(servers.url, settings)
    assert "not trusted (redis.ca_file)" in refusal(servers.url, {})
    assert "redis.cert_file" in refusal(servers.url, {"redis.ca_file": certificates.ca})
    assert "needs rediss" in refusal(servers.url.replace("rediss", "redis"), {})
