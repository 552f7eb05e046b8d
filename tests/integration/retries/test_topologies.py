"""The retry tools with replicas, behind Sentinel and on a Cluster."""

import pytest

from harness import RpcError, fresh
from harness.retries import CONFIG, Request, create, move, resending, take
from harness.topologies import Cluster, Replicated, Sentinels


@pytest.mark.parametrize("topology", [Sentinels, Cluster])
def test_what_was_acknowledged_survives_a_failover(lab, topology):
    redis = topology(lab, durable=True)
    client = lab.daemon(redis, {"guard.cache_size": 0}, config=CONFIG).nng
    names = [fresh() for _ in range(20)]
    running = [Request(client, "running", name) for name in names]
    done = [Request(client, "done", name) for name in names]
    for name, first, second in zip(names, running, done):
        resending(lambda: first.begin(owner="me", claim_ms=600_000))
        resending(lambda: second.begin(owner="me"))
        resending(lambda: second.complete("me", name.encode()))
        resending(lambda: create(client, "order", name))

    redis.fail_over(key=done[0].key)

    for name, first, second in zip(names, running, done):
        assert resending(first.begin).outcome == "in_progress"
        assert resending(second.begin).response == name.encode()
        resending(lambda: first.complete("me"))
        paid = resending(lambda: move(client, "order", name, "created", "paid", request_id="r"))
        assert (paid.outcome, paid.version) == ("applied", 2)
        assert resending(lambda: take(client, "slow", name, request_id="r")).remaining == 9


def test_keys_spread_over_a_clusters_shards_whatever_callers_put_in_them(lab):
    cluster = Cluster(lab, durable=True, replicas=0)
    client = lab.daemon(cluster, config=CONFIG).nng
    names = [f"{{same}}{i}" for i in range(40)]
    requests = [{"scope": "{same}", "request_id": name, "owner": "me"} for name in names]
    operations = [{"begin": request | {"fingerprint": "f"}} for request in requests]
    operations += [{"complete": request} for request in requests]
    results = client.call("Requests.Batch", operations=operations).results
    assert [result.status for result in results] == [0] * 80
    for name in names:
        create(client, "order", name)
        client.call("Buckets.Adjust", policy="slow", key=name, quota=3, period_ms=10**10)
        assert take(client, "slow", name, request_id="{other}").remaining == 2
    for shard in cluster.primaries():
        for tool in ("guard", "state", "bucket"):
            keys = shard.client.keys(f"firn:default:{tool}:*")
            assert keys and all(shard.client.pttl(key) > 0 for key in keys)


def test_nothing_is_acquired_or_replayed_until_the_replica_has_it(lab):
    redis = Replicated(lab, durable=True)
    client = lab.daemon(redis, {"redis.timeout": "2s"}, config=CONFIG).nng
    payment, replica = Request(client), redis.replicas()[0]
    resending(lambda: payment.begin(owner="me"))
    replica.pause()
    for send in (lambda: payment.complete("me"), payment.begin, Request(client).begin):
        with pytest.raises(RpcError, match="^(UNKNOWN|UNAVAILABLE)"):
            send()
    replica.resume()
    resending(lambda: payment.complete("me"))
    assert replica.client.get(payment.key).endswith("paid")
