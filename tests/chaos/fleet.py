"""Three daemons on one Redis setup, and the clients that record their IDs."""

import signal
from collections import Counter

from harness import RpcError, build, wait_for

from . import records

DAEMONS = 3
TEXT_KINDS = ["time", "business", "uuid7", "uuid4"]
SNOWFLAKES_PER_SECOND = 150_000  # for each recorder
TEXT_IDS_PER_SECOND = 500
# Few slots, so that a lease that Redis has forgotten is soon granted again.
SETTINGS = {"slots": "0-11", "max_slots": 3}
# Longer than a daemon may have to wait for missing replicas.
PATIENCE_SECONDS = 120


class Recorder:
    def __init__(self, lab, urls, kinds):
        self.directory = lab.path("record")
        self.directory.mkdir()
        rates = {kind: TEXT_IDS_PER_SECOND for kind in kinds} | {"snowflake": SNOWFLAKES_PER_SECOND}
        arguments = [word for pair in rates.items() for word in pair]
        program = build.program("chaos_recorder")
        self.process = lab.process(program, ",".join(urls), self.directory, *arguments)
        wait_for(lambda: all((self.directory / kind).exists() for kind in rates), "the records")

    def failures(self):
        return self.process.log.splitlines()


class Member:
    """A daemon with a clock of its own, which the roaming client reaches through `front`."""

    def __init__(self, lab, redis_url, settings):
        self.clock = lab.clock()
        self.daemon = lab.daemon(redis_url, SETTINGS | settings, clock=self.clock, wait=False)
        self.front = lab.proxy(self.daemon)
        self._watcher = self.daemon.client(timeout=1)

    def is_renewing(self):
        try:
            status = self._watcher.status()
        except (OSError, RpcError):
            return False
        return status.ready and not status.problem and status.lag_ms < 100


class Fleet:
    """Each daemon has a client that stays with it, so that even one that is cut off from the rest
    is drawn from. One more client roams over all three, and none of its Snowflake calls may fail.
    """

    def __init__(self, lab, redis_urls, counters=False, settings=({},) * DAEMONS):
        self.members = [Member(lab, url, own) for url, own in zip(redis_urls, settings)]
        daemons = [member.daemon.wait_ready(PATIENCE_SECONDS) for member in self.members]
        self.kinds = ["snowflake", *TEXT_KINDS]
        if counters:
            daemons[0].nng.call("Counters.Create", name="cached")
            daemons[0].nng.call("Counters.Create", name="uncached", uncached=True)
            self.kinds += ["cached", "uncached"]
        self.pinned = [Recorder(lab, [daemon.url], self.kinds) for daemon in daemons]
        fronts = [f"tcp://{member.front.address}" for member in self.members]
        self.roaming = Recorder(lab, fronts, self.kinds)
        self.recorders = [*self.pinned, self.roaming]

    def wait_until_renewing(self, how_many=any):
        wait_for(
            lambda: how_many(member.is_renewing() for member in self.members),
            "daemons to renew their leases again",
            PATIENCE_SECONDS,
            interval=0.25,
        )

    def paths(self, kind, recorders=None):
        return [recorder.directory / kind for recorder in recorders or self.recorders]

    def snowflakes_so_far(self):
        runs = (run for path in self.paths("snowflake") for run in records.read_runs(path))
        return sum(end - first for first, end in runs)

    def stop(self):
        for recorder in self.recorders:
            recorder.process.signal(signal.SIGTERM)
        for recorder in self.recorders:
            assert recorder.process.wait() == 0, recorder.process.log[-1000:]

    def tallies(self):
        return {kind: records.tally(kind, self.paths(kind)) for kind in self.kinds}

    def shared_milliseconds(self):
        return records.shared_milliseconds(self.paths("snowflake", self.pinned))

    def failed_calls(self):
        return Counter(line.split()[0] for line in self.roaming.failures())

    def problems(self, tallies):
        """Each way in which the stopped fleet has broken a promise."""
        found = [f"no {kind} ID was recorded" for kind, tally in tallies.items() if not tally.count]
        found += [
            f"{tally.duplicates} {kind} IDs repeat, such as {tally.examples}"
            for kind, tally in tallies.items()
            if tally.duplicates
        ]
        if shared := self.shared_milliseconds():
            found.append(f"{shared} milliseconds of a slot were used by two daemons")
        failures = [line for line in self.roaming.failures() if line.startswith("snowflake ")]
        return found + [f"a call failed: {line}" for line in failures[:5]]
