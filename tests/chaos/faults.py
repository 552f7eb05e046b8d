"""What can go wrong. Each fault causes its trouble, lets it last, and undoes it.

Together they stay within Firn's promise: Redis never loses data while its clock is wrong, and an
old primary lives for seconds.
"""

import time

from .fleet import PATIENCE_SECONDS

HOUR = 3600
YEAR = 365 * 24 * HOUR


def linger(random):
    """Sometimes shorter than a lease, and sometimes long enough for a successor's to start."""
    time.sleep(random.choice([0.2, 1, 2.5, 6]) * random.uniform(0.8, 1.2))


# Faults of one daemon. They take a Member.


def kill_daemon(member, random):
    member.daemon.kill()
    member.daemon.start().wait_ready(PATIENCE_SECONDS)


def restart_daemon(member, random):
    assert member.daemon.stop() == 0
    member.daemon.start().wait_ready(PATIENCE_SECONDS)


def pause_daemon(member, random):
    member.daemon.pause()
    linger(random)
    member.daemon.resume()


def step_daemon_clock(member, random):
    member.clock.set_offset(random.choice([-0.005, -1, 5, -HOUR, YEAR]))
    linger(random)
    member.clock.set_offset(0)


def partition(link, random):
    random.choice([link.cut, link.stall])()
    linger(random)
    link.heal()


def partition_client(member, random):
    partition(member.front, random)


DAEMON_FAULTS = [kill_daemon, restart_daemon, pause_daemon, step_daemon_clock, partition_client]

# Faults of Redis. They take a setup.


def kill_redis(setup, random):
    primary = setup.primary()
    primary.kill()
    linger(random)
    primary.start()


def pause_redis(setup, random):
    primary = setup.primary()
    primary.pause()
    linger(random)
    primary.resume()


def flush(setup, random):
    setup.primary().client.flushall()


def restart_empty(setup, random):
    setup.primary().restart(empty=True)


def restore_snapshot(setup, random):
    primary = setup.primary()
    snapshot = primary.snapshot()
    linger(random)
    primary.restart(snapshot=snapshot)


def evict(setup, random):
    client = setup.primary().client
    client.config_set("maxmemory-policy", "allkeys-random")
    client.config_set("maxmemory", 1)
    time.sleep(random.uniform(0.1, 1))
    client.config_set("maxmemory", 0)


def step_redis_clock(setup, random):
    offset = random.choice([-0.005, -1, -5, 2, -2 * HOUR, 2 * YEAR])
    setup.clock.set_offset(offset)
    linger(random)
    setup.clock.set_offset(0)
    time.sleep(2)  # until the clock has passed every write


def partition_redis(setup, random):
    partition(random.choice(setup.links), random)


def lose_reply(setup, random):
    random.choice(setup.links).drop_reply(b"EVALSHA", close=random.random() < 0.5).wait(2)


def delay_reply(setup, random):
    random.choice(setup.links).delay_reply(random.uniform(0.3, 3), b"EVALSHA").wait(2)


def fail_over(setup, random):
    setup.fail_over(kill=True)
    linger(random)


def fail_over_from_live_primary(setup, random):
    setup.fail_over(kill=False)
    time.sleep(random.uniform(4, 8))  # long enough for both primaries to grant a lease


STOPS = [kill_redis, pause_redis]
LOSSES = [flush, restart_empty, restore_snapshot, evict]
FAILOVERS = [fail_over, fail_over_from_live_primary]
NETWORK = [partition_redis, lose_reply, delay_reply]
