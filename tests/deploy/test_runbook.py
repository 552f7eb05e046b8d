"""The procedures of the runbook."""

import re
import shutil
from datetime import datetime, timedelta, timezone

from harness import RpcError, assert_unique, build, run, wait_for


def draw(daemon, count):
    return wait_for(lambda: daemon.nng.ids("orders", count), "the counter", ignoring=RpcError)


def highest_granted(daemons):
    logs = "".join(daemon.log for daemon in daemons)
    return max(map(int, re.findall(r"block granted .*counter=orders .*last=(\d+)", logs)))


def test_a_restored_counter_repeats_no_number_that_a_daemon_has_issued_or_holds(lab):
    redis = lab.redis(durable=True)
    busy, quiet = lab.daemons(2, redis)
    busy.cli("counter", "create", "orders")
    backup = redis.snapshot()
    issued = draw(quiet, 1) + draw(busy, 5000) + draw(busy, 1)
    wait_for(lambda: highest_granted([busy]) > int(issued[-1]) + 10, "a block in hand")
    redis.kill()

    aside = lab.redis()
    aside.restart(snapshot=backup)
    aside.client.execute_command("CONFIG SET appendonly yes appendfsync always")
    spare = lab.daemon(aside)
    spare.cli("counter", "raise", "orders", highest_granted([busy, quiet]))
    assert spare.stop() == 0
    wait_for(lambda: not aside.client.info("persistence")["aof_rewrite_in_progress"])
    aside.stop()

    issued += draw(busy, 10)
    shutil.copytree(aside.data, redis.data, dirs_exist_ok=True)
    redis.start()
    assert_unique(issued + draw(quiet, 100_000) + draw(busy, 100_000))


def test_the_time_zone_changes_without_a_failed_call(lab):
    redis = lab.redis()
    old = lab.daemon(redis, {"slots": "0-511"})
    load = lab.load(lambda: old.nng.ids("time", 1))
    load.advance()

    check = build.program("firnd"), "--redis", redis.url, "--check"
    refusal = run(*check, "--set", "timezone=America/Phoenix", status=1).stderr
    value = re.search(r'this daemon\'s is "(.*?)"', refusal)[1]
    redis.client.hset("firn:{default}", "timezone", value)
    old.wait_for_log("cannot lease.*America/Phoenix")
    new = lab.daemon(redis, {"slots": "512-1023", "timezone": "America/Phoenix"})
    ids = new.nng.ids("time", 100)
    load.advance()
    load.close()

    assert old.is_ready() and not load.errors
    assert_unique([*load.ids, *ids])
    spelt = datetime.strptime(ids[0][:14] + "-0700", "%Y%m%d%H%M%S%z")
    assert abs(datetime.now(timezone.utc) - spelt) < timedelta(minutes=5)
