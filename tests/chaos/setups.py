"""The ways of running Redis, each with the faults that it can suffer."""

from harness.topologies import Cluster, Replicated, Sentinels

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
        self.settle = topology.settle


SETUPS = {
    "single": Single,
    "replicas": lambda lab: Group(Replicated(lab)),
    "durable": lambda lab: Group(Replicated(lab, durable=True), durable=True),
    "sentinel": lambda lab: Group(Sentinels(lab)),
    "cluster": lambda lab: Group(Cluster(lab)),
}
