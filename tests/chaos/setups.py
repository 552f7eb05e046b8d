"""The ways of running Redis, each with the faults that it can suffer."""

from harness import wait_for
from harness.topologies import TROUBLE, Cluster, Replicated, Sentinels

from . import faults
from .fleet import DAEMONS


class Single:
    """One stock Redis, with a link of its own to each daemon."""

    durable = False
    faults = [*faults.STOPS, *faults.LOSSES, *faults.NETWORK, faults.step_redis_clock]

    def __init__(self, lab):
        self.clock = lab.clock()
        self._server = lab.redis(clock=self.clock)
        self.links = [lab.proxy(self._server) for _ in range(DAEMONS)]
        self.urls = [f"redis://{link.address}" for link in self.links]

    def primary(self):
        return self._server

    def settle(self):
        pass


class Group:
    """Several servers. A durable group loses nothing, and so can keep named counters."""

    def __init__(self, topology, durable=False):
        self.durable = durable
        self.faults = [*faults.STOPS, *faults.FAILOVERS, *([] if durable else faults.LOSSES)]
        self.urls = [topology.url] * DAEMONS
        if hasattr(topology, "proxy"):
            self.links = [topology.proxy]
            self.faults += faults.NETWORK
        self.primary = topology.primary
        self.fail_over = topology.fail_over
        self._topology = topology

    def settle(self):
        self._topology.settle()


class Watched(Group):
    """Sentinels may be halfway through a failover when a fault ends, so they are left to finish."""

    def settle(self):
        for server in self._topology.servers:
            if not server.running:
                server.start()
        wait_for(self._is_calm, "the Sentinels to finish", 60, TROUBLE, interval=0.2)
        super().settle()

    def _is_calm(self):
        views = [s.client.sentinel_master(Sentinels.NAME) for s in self._topology.sentinels]
        return {(view["flags"], view["port"]) for view in views} == {("master", views[0]["port"])}


SETUPS = {
    "single": Single,
    "replicas": lambda lab: Group(Replicated(lab)),
    "durable": lambda lab: Group(Replicated(lab, durable=True), durable=True),
    "sentinel": lambda lab: Watched(Sentinels(lab, down_after_ms=2000)),
    "cluster": lambda lab: Group(Cluster(lab)),
}
