"""Several real Redis servers that act as one: with replicas, behind Sentinels, or as a Cluster.

Each has `url`, `servers`, `primary()`, `replicas()`, `fail_over()` and `settle()`. More arguments
and keywords go to each `lab.redis`.
"""

import secrets
from binascii import crc_hqx

import redis

from . import build
from .ports import free_port
from .redis_server import RedisServer
from .waiting import wait_for

FAST_SYNC = ["--repl-diskless-sync", "yes", "--repl-diskless-sync-delay", "0"]
TROUBLE = (redis.ConnectionError, redis.TimeoutError)


def _follows(replica, primary):
    info = replica.client.info("replication")
    return info.get("master_port") == primary.port and info["master_link_status"] == "up"


def _wait_in_step(primary, replicas):
    """Until each replica has acknowledged something published just now."""

    def in_step():
        if not all(_follows(replica, primary) for replica in replicas):
            return False
        pipeline = primary.client.pipeline(transaction=False)
        pipeline.eval("redis.call('PUBLISH', 'in-step', '')", 0)
        return pipeline.wait(len(replicas), 200).execute()[-1] >= len(replicas)

    wait_for(in_step, f"the replicas of {primary.name}", 60, TROUBLE)


class Replicated:
    """A primary and its replicas. `url` leads through `proxy`, which plays the primary's name."""

    def __init__(self, lab, *options, replicas=1, password=None, **keywords):
        options = [*FAST_SYNC, *(["--masterauth", password] if password else []), *options]
        self.servers = [
            lab.redis(*options, password=password, **keywords) for _ in range(1 + replicas)
        ]
        self._primary = self.servers[0]
        self._login = f":{password}@" if password else ""
        self._line_up()
        self.url = self._publish(lab)

    def primary(self, key=None):
        return self._primary

    def replicas(self, key=None):
        return [server for server in self.servers if server is not self._primary]

    def fail_over(self, key=None, kill=True):
        """Promotes a replica and returns it. Unless killed, the old primary goes on taking writes
        on the connections that it has."""
        if kill:
            self._primary.kill()
        promoted, *others = [server for server in self.replicas() if server.running]
        promoted.client.execute_command("REPLICAOF", "NO", "ONE")
        for server in others:
            server.client.execute_command("REPLICAOF", "127.0.0.1", promoted.port)
        self._primary = promoted
        self.proxy.target = promoted.port
        return promoted

    def settle(self):
        """Starts whatever is down, and waits until all follow the primary."""
        _revive(self.servers)
        self._line_up()

    def _publish(self, lab):
        self.proxy = lab.proxy(self._primary)
        return f"redis://{self._login}{self.proxy.address}"

    def _line_up(self):
        for server in self.replicas():
            server.client.execute_command("REPLICAOF", "127.0.0.1", self._primary.port)
        _wait_in_step(self._primary, self.replicas())


def _revive(servers):
    for server in servers:
        if server.running:
            server.resume()
        else:
            server.start()


class Sentinel(RedisServer):
    def __init__(self, directory, password=None):
        super().__init__(directory, password=password)
        self.id = secrets.token_hex(20)
        self.config = self.directory / "sentinel.conf"
        self.command = [build.redis_server(), self.config, "--sentinel"]
        self._lines = ["bind 127.0.0.1", f"port {self.port}", f"dir {self.data}"]
        self._lines += [f"sentinel myid {self.id}"]
        self._lines += [f"requirepass {password}"] if password else []

    def configure(self, lines):
        self.config.write_text("\n".join([*self._lines, *lines, ""]))

    def ask(self, *words):
        return self.client.execute_command("SENTINEL", *words)


class Sentinels(Replicated):
    """A primary and its replicas, watched by `sentinels`."""

    NAME = "main"

    def __init__(
        self, lab, *options, sentinels=3, sentinel_password=None, down_after_ms=1500, **keywords
    ):
        self._count = sentinels
        self._sentinel_password = sentinel_password
        self._rules = {"down-after-milliseconds": down_after_ms, "failover-timeout": 3000}
        if keywords.get("password"):
            self._rules["auth-pass"] = keywords["password"]
        super().__init__(lab, *options, **keywords)
        self._wait_watched()

    def primary(self, key=None):
        """The one that a majority of the Sentinels names."""

        def agreed():
            ports = [self._named_port(sentinel) for sentinel in self.sentinels if sentinel.running]
            return next((s for s in self.servers if ports.count(s.port) > self._count // 2), None)

        self._primary = wait_for(agreed, "the Sentinels to agree", ignoring=TROUBLE)
        return self._primary

    def fail_over(self, key=None, kill=True):
        """Returns the new primary. Unless killed, the old one goes on taking writes until the
        Sentinels demote it, some seconds later."""
        old = self.primary()
        if kill:
            old.kill()
        else:
            leader = next(sentinel for sentinel in self.sentinels if sentinel.running)
            wait_for(
                lambda: leader.ask("FAILOVER", self.NAME), "a failover", 30, redis.ResponseError
            )
        wait_for(lambda: self.primary() is not old, "another primary", 90)
        return self._primary

    def settle(self):
        _revive([*self.sentinels, *self.servers])
        self.primary().client.execute_command("REPLICAOF", "NO", "ONE")
        self._line_up()
        self._wait_watched()

    def _publish(self, lab):
        self.sentinels = [
            lab.own(Sentinel(lab.path("sentinel"), self._sentinel_password))
            for _ in range(self._count)
        ]
        quorum = self._count // 2 + 1
        common = [f"sentinel monitor {self.NAME} 127.0.0.1 {self._primary.port} {quorum}"]
        common += [f"sentinel {rule} {self.NAME} {value}" for rule, value in self._rules.items()]
        for sentinel in self.sentinels:
            # They would find each other by themselves, but only after some seconds.
            peers = [
                f"sentinel known-sentinel {self.NAME} 127.0.0.1 {peer.port} {peer.id}"
                for peer in self.sentinels
                if peer is not sentinel
            ]
            sentinel.configure(common + peers)
            sentinel.start()
        addresses = ",".join(sentinel.address for sentinel in self.sentinels)
        return f"redis-sentinel://{self._login}{addresses}/{self.NAME}"

    def _named_port(self, sentinel):
        return int(sentinel.ask("GET-MASTER-ADDR-BY-NAME", self.NAME)[1])

    def _wait_watched(self):
        def watched(sentinel):
            seen = sentinel.client.sentinel_slaves(self.NAME)
            good = [r for r in seen if r["flags"] == "slave" and r["master-link-status"] == "ok"]
            return len(good) == len(self.servers) - 1

        wait_for(lambda: all(map(watched, self.sentinels)), "every replica to be watched", 60)


def key_slot(key):
    tag, closed, _ = key.partition("{")[2].partition("}")
    return crc_hqx((tag if tag and closed else key).encode(), 0) % 16384


def _cluster(server, *words):
    return server.client.execute_command("CLUSTER", *words)


class Cluster:
    """`shards` primaries with `replicas` each. A `key` picks its shard: by default, the leases'."""

    LEASES = "firn:{default}"

    def __init__(self, lab, *options, shards=3, replicas=1, **keywords):
        password = keywords.get("password")
        options = [*FAST_SYNC, *(["--masterauth", password] if password else []), *options]
        options += ["--cluster-enabled", "yes", "--cluster-node-timeout", 2000]
        options += [
            "--cluster-replica-validity-factor",
            0,
            "--cluster-allow-replica-migration",
            "no",
        ]
        buses = [free_port() for _ in range(shards * (1 + replicas))]
        self.servers = [lab.redis(*options, "--cluster-port", bus, **keywords) for bus in buses]
        self._ids = {server: _cluster(server, "MYID") for server in self.servers}
        self._shards = [self.servers[i::shards] for i in range(shards)]

        for i, server in enumerate(self.servers):
            _cluster(server, "SET-CONFIG-EPOCH", i + 1)
        for i, (primary, *_) in enumerate(self._shards):
            _cluster(primary, "ADDSLOTSRANGE", 16384 * i // shards, 16384 * (i + 1) // shards - 1)
        for i, server in enumerate(self.servers):
            for other, bus in zip(self.servers[:i], buses):
                _cluster(server, "MEET", "127.0.0.1", other.port, bus)
        for primary, *others in self._shards:
            for other in others:
                self._replicate(other, primary)
        self.settle()
        addresses = ",".join(server.address for server in self.servers)
        self.url = f"redis-cluster://{f':{password}@' if password else ''}{addresses}"

    def primaries(self):
        return [self._primary_of(shard) for shard in self._shards]

    def primary(self, key=LEASES):
        slot = key_slot(key)

        def owner():
            alive = [server for server in self.servers if server.running]
            return next((s for s in alive if self._owner_seen_by(s, slot) == s.port), None)

        return wait_for(owner, f"a primary for slot {slot}", 90, TROUBLE)

    def replicas(self, key=LEASES):
        primary = self.primary(key)
        shard = next(shard for shard in self._shards if primary in shard)
        return [server for server in shard if server is not primary]

    def fail_over(self, key=LEASES, kill=True):
        """Returns the new primary. Unless killed, the old one learns of it, and follows it."""
        old, heir = self.primary(key), self.replicas(key)[0]
        if kill:
            old.kill()
        else:
            _cluster(heir, "FAILOVER", "TAKEOVER")
        wait_for(lambda: self.primary(key) is not old, "another primary", 90)
        return self.primary(key)

    def start_migration(self, key, target):
        """Moves the keys of a slot but not yet the slot, so that its owner answers ASK."""
        slot, source = key_slot(key), self.primary(key)
        _cluster(target, "SETSLOT", slot, "IMPORTING", self._ids[source])
        _cluster(source, "SETSLOT", slot, "MIGRATING", self._ids[target])
        while keys := _cluster(source, "GETKEYSINSLOT", slot, 100):
            source.client.migrate("127.0.0.1", target.port, keys, 0, 10000)

    def finish_migration(self, key, target):
        for server in sorted(self.primaries(), key=lambda server: server is not target):
            _cluster(server, "SETSLOT", key_slot(key), "NODE", self._ids[target])

    def settle(self):
        """Starts whatever is down, and waits until all agree and every replica is in step."""
        _revive(self.servers)
        wait_for(self._agrees, "the Cluster to agree", 90, TROUBLE, interval=0.1)
        for shard in self._shards:
            primary = self._primary_of(shard)
            _wait_in_step(primary, [server for server in shard if server is not primary])

    def _replicate(self, replica, primary):
        wait_for(
            lambda: _cluster(replica, "REPLICATE", self._ids[primary]),
            f"{replica.name} to know {primary.name}",
            ignoring=redis.ResponseError,
        )

    def _agrees(self):
        def view(server):
            nodes = [line.split() for line in _cluster(server, "NODES").splitlines()]
            return sorted((node[0], node[2].removeprefix("myself,"), node[3]) for node in nodes)

        first, *others = map(view, self.servers)
        roles = sorted(role for _, role, _ in first)
        return (
            roles == ["master"] * len(self._shards) + ["slave"] * (len(roles) - len(self._shards))
            and len(first) == len(self.servers)
            and all(other == first for other in others)
            and all("cluster_state:ok" in _cluster(server, "INFO") for server in self.servers)
        )

    @staticmethod
    def _primary_of(shard):
        return next(s for s in shard if s.running and s.client.info()["role"] == "master")

    @staticmethod
    def _owner_seen_by(server, slot):
        ranges = _cluster(server, "SLOTS")
        return next((node[1] for first, last, node, *_ in ranges if first <= slot <= last), None)
