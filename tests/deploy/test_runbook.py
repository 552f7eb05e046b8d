"""The procedures of the runbook."""

import re
from datetime import datetime, timedelta, timezone

from harness import assert_unique


def test_the_time_zone_changes_without_a_failed_call(lab):
    redis = lab.redis()
    old = lab.daemon(redis, {"slots": "0-511"})
    load = lab.load(lambda: old.nng.ids("time", 1))
    load.advance()

    settings = {"slots": "512-1023", "timezone": "America/Phoenix"}
    trial = lab.daemon(redis, settings | {"log.format": "json"}, wait=False)
    assert trial.wait() == 1
    value = re.search(r'this daemon\'s is "(.*?)"', trial.events()[-1]["cause"])[1]
    redis.client.hset("firn:{default}", "timezone", value)
    old.wait_for_log("cannot lease.*America/Phoenix")
    new = lab.daemon(redis, settings)
    ids = new.nng.ids("time", 100)
    load.advance()
    load.close()

    assert old.is_ready() and not load.errors
    assert_unique([*load.ids, *ids])
    spelt = datetime.strptime(ids[0][:14] + "-0700", "%Y%m%d%H%M%S%z")
    assert abs(datetime.now(timezone.utc) - spelt) < timedelta(minutes=5)
