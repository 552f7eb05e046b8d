import argparse
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from harness import Lab, build

from .faults import DAEMON_FAULTS
from .fleet import Fleet
from .setups import SETUPS

LONG_RUN = {"seconds": 480, "ids": 1_000_000_000, "faults": 200}


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="./dev chaos",
        description="Runs every setup at once, under random faults, until each minimum is reached.",
    )
    parser.add_argument("setups", nargs="*", metavar="SETUP", help=", ".join(SETUPS))
    parser.add_argument("--seconds", type=float, default=30, help="default: 30")
    parser.add_argument("--ids", type=int, default=1)
    parser.add_argument("--faults", type=int, default=1)
    parser.add_argument("--long", action="store_true", help="8 minutes, 10^9 IDs and 200 faults")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="picks faults")
    if parser.parse_args().long:
        parser.set_defaults(**LONG_RUN)
    arguments = parser.parse_args()
    if unknown := set(arguments.setups) - set(SETUPS):
        parser.error(f"there is no setup {unknown.pop()}; choose from {', '.join(SETUPS)}")
    return arguments


class Trial:
    """One setup with its fleet. One thread troubles Redis while another troubles the daemons."""

    def __init__(self, name, lab, seed):
        self.name = name
        self.seed = seed
        self.faults = Counter()
        self.setup = SETUPS[name](lab)
        self.fleet = Fleet(lab, self.setup.urls, counters=self.setup.durable)

    def trouble_daemons(self, stopping):
        for fault, chance in self._deal(DAEMON_FAULTS, "daemons", stopping):
            fault(chance.choice(self.fleet.members), chance)

    def trouble_redis(self, stopping):
        for fault, chance in self._deal(self.setup.faults, "redis", stopping):
            fault(self.setup, chance)
            self.setup.settle()
            time.sleep(1)  # for a lost lease to show
            self.fleet.wait_until_renewing(any)

    def finish(self):
        """Returns a line of the report for each kind, the number of IDs, and the problems."""
        self.fleet.wait_until_renewing(all)
        self.fleet.stop()
        tallies, failed = self.fleet.tallies(), self.fleet.failed_calls()
        lines = [
            f"{self.name:9} {kind:10} {tally.count:14,} {tally.duplicates:11,} {failed[kind]:13,}"
            for kind, tally in tallies.items()
        ]
        return lines, sum(tally.count for tally in tallies.values()), self.fleet.problems(tallies)

    def _deal(self, faults, lane, stopping):
        """Every fault once, in a random order, and then again."""
        chance = random.Random(f"{self.seed} {self.name} {lane}")
        while True:
            for fault in chance.sample(faults, len(faults)):
                if stopping.wait(chance.uniform(0, 1)):
                    return
                began, heading = time.monotonic(), f"{time.strftime('%T')} {self.name:9}"
                yield fault, chance
                lasted = time.monotonic() - began
                print(f"{heading} {fault.__name__}, over in {lasted:.0f} s\n", end="", flush=True)
                self.faults[fault.__name__] += 1


def count_faults(trials):
    return sum((trial.faults.copy() for trial in trials), Counter())


def cause_trouble(trials, pool, arguments):
    def enough():
        return (
            time.monotonic() >= deadline
            and sum(count_faults(trials).values()) >= arguments.faults
            and sum(trial.fleet.snowflakes_so_far() for trial in trials) >= arguments.ids
        )

    deadline = time.monotonic() + arguments.seconds
    stopping = threading.Event()
    lanes = [pool.submit(trial.trouble_daemons, stopping) for trial in trials]
    lanes += [pool.submit(trial.trouble_redis, stopping) for trial in trials]
    try:
        while not any(lane.done() for lane in lanes) and not enough():
            time.sleep(2)
    finally:
        stopping.set()
    for lane in lanes:
        lane.result()


def report(trials, pool):
    results = list(pool.map(Trial.finish, trials))
    print(f"\n{'setup':9} {'kind':10} {'IDs':>14} {'duplicates':>11} {'failed calls':>13}")
    print(*(line for lines, _, _ in results for line in lines), sep="\n")
    faults = count_faults(trials)
    print(f"\n{', '.join(f'{name} {count}' for name, count in sorted(faults.items()))}")
    print(f"\n{sum(ids for _, ids, _ in results):,} IDs, {sum(faults.values())} faults")
    problems = [
        f"{t.name}: {problem}" for t, (*_, found) in zip(trials, results) for problem in found
    ]
    assert not problems, "\n".join(problems)
    print("No duplicate, and no failed Snowflake call.")


def main():
    arguments = parse_arguments()
    names = arguments.setups or list(SETUPS)
    print(f"Seed {arguments.seed}. Logs will be in {build.directory() / 'chaos'}.")
    with Lab() as top, ThreadPoolExecutor(2 * len(names)) as pool:
        labs = {name: top.enter_context(Lab()) for name in names}
        try:
            trials = list(pool.map(lambda name: Trial(name, labs[name], arguments.seed), names))
            cause_trouble(trials, pool, arguments)
            report(trials, pool)
        finally:
            for name, lab in labs.items():
                lab.save_logs(build.directory() / "chaos" / name)


main()
