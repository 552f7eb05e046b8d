"""The fence against an old primary, with real replicas and no Sentinel."""

from harness import holds_for, wait_for
from harness.topologies import FAST_SYNC, Replicated


def complaint(daemon):
    return daemon.status().problem


def test_leases_stay_fenced_off_when_a_new_replica_joins_the_old_primary(lab):
    servers = Replicated(lab)
    old_primary = servers.primary()
    daemon = lab.daemon(old_primary)
    servers.fail_over(kill=False)
    wait_for(lambda: "0 of Redis's 1 replicas" in complaint(daemon), "the fence to close")

    newcomer = lab.redis(*FAST_SYNC)
    newcomer.client.execute_command("REPLICAOF", "127.0.0.1", old_primary.port)
    wait_for(lambda: "1 of Redis's 2 replicas" in complaint(daemon), "the newcomer to be counted")
    holds_for(1, lambda: "1 of Redis's 2 replicas" in complaint(daemon))


def test_ids_skip_the_time_of_a_failover_that_is_called_off(lab):
    servers = Replicated(lab)
    first, (second,) = servers.primary(), servers.replicas()
    one_slot = {"slots": "0-0"}
    stayed = lab.daemon(first, one_slot)
    servers.fail_over(kill=False)
    moved = lab.daemon(second, one_slot)
    taken = moved.nng.decode(moved.nng.snowflakes()[0]).unix_ms
    moved.kill()

    second.client.execute_command("REPLICAOF", "127.0.0.1", first.port)
    ended = first.client.time()[0] * 1000 + 2000

    def stamps_later():
        stamp = stayed.nng.decode(stayed.nng.snowflakes()[0]).unix_ms
        assert not taken <= stamp <= ended
        return stamp > ended

    wait_for(stamps_later, "IDs from after the failover")


def test_a_hash_from_before_its_own_promotion_does_not_free_an_old_primary(lab):
    servers = Replicated(lab)
    daemon = lab.daemon(servers)
    record = servers.primary().client.hget("firn:{default}", "replicas")
    old_primary = servers.fail_over(kill=False)
    servers.settle()
    daemon.wait_fresh()
    servers.fail_over(kill=False)
    wait_for(lambda: "0 of Redis's 1 replicas" in complaint(daemon), "the fence to close")

    old_primary.client.hset("firn:{default}", "replicas", record)
    holds_for(2, lambda: "0 of Redis's 1 replicas" in complaint(daemon))
