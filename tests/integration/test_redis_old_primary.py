"""An old primary that stays writable gives no number that its promoted replica gives too."""

import pytest

from harness import RpcError, holds_for, wait_for
from harness.build import ROOT
from harness.ports import free_port
from harness.topologies import FAST_SYNC, Cluster, Replicated


def number(firnd):
    """The next of the counter, or the error."""
    try:
        return int(firnd.nng.ids("orders")[0])
    except RpcError as error:
        return error


def next_number(firnd):
    return wait_for(lambda: int(firnd.nng.ids("orders")[0]), "a number", 20, (RpcError, OSError))


def assert_fenced_off(firnd, reason):
    def gives_the_reason():
        answer = number(firnd)
        assert isinstance(answer, RpcError), f"the old primary gave {answer}"
        return reason in str(answer)

    wait_for(gives_the_reason, reason, ignoring=OSError)
    holds_for(1, gives_the_reason)


def counting_daemon(lab, redis):
    firnd = lab.daemon(redis)
    firnd.nng.call("Counters.Create", name="orders", uncached=True)
    return firnd


def attach_newcomer(lab, primary):
    newcomer = lab.redis(*FAST_SYNC, "--replicaof", "127.0.0.1", primary.port)
    wait_for(lambda: primary.client.info().get("slave0", {}).get("port") == newcomer.port)
    wait_for(lambda: primary.client.info()["slave0"]["offset"] > 0, "the newcomer to acknowledge")


@pytest.mark.parametrize("restarted", [False, True], ids=["running_daemon", "new_daemon"])
def test_a_new_replica_cannot_stand_in_for_the_promoted_one(lab, restarted):
    servers = Replicated(lab, durable=True)
    old = servers.primary()
    stray = counting_daemon(lab, old)
    assert number(stray) == 1
    if restarted:
        stray.kill()
    moved = lab.daemon(servers.fail_over(kill=False), wait=False)
    attach_newcomer(lab, old)
    if restarted:
        stray.start()

    assert next_number(moved) == 2
    assert_fenced_off(stray, "1 of Redis's 2 replicas")


def test_a_daemon_whose_name_leads_back_to_the_old_primary_is_fenced_off(lab):
    servers = Replicated(lab, durable=True)
    servers.fail_over(kill=False)  # so that both servers have been replicas
    servers.settle()
    old = servers.primary()
    firnd = counting_daemon(lab, servers)
    servers.fail_over(kill=False)
    servers.proxy.disconnect()
    assert next_number(firnd) == 1

    servers.proxy.target = old.port
    servers.proxy.disconnect()
    assert_fenced_off(firnd, "0 of Redis's 1 replicas")


@pytest.mark.parametrize("durable", [False, True], ids=["from_a_snapshot", "from_its_log"])
def test_a_restarted_primary_is_not_taken_for_the_promoted_replica(lab, durable):
    """From a snapshot, it shows its former replication ID just as a promoted replica does."""
    servers = Replicated(lab, durable=durable)
    old = servers.primary()
    firnd = lab.daemon(old, {"redis.durability": "trust"})
    firnd.nng.call("Counters.Create", name="orders", uncached=True)
    servers.fail_over(kill=False)
    old.snapshot()
    old.restart()

    assert_fenced_off(firnd, "0 of Redis's 1 replicas")
    wait_for(lambda: "0 of Redis's 1 replicas" in firnd.status().problem, "leases to wait too")


@pytest.mark.all
@pytest.mark.parametrize("acl", ["+@all", "-info"])
def test_a_replica_is_not_written_off_after_a_time_in_which_nobody_watched(lab, acl):
    """The daemon hangs up after its minute, and cannot get through again until the replica has
    come back and been promoted."""
    servers = Replicated(lab, durable=True)
    old = servers.primary()
    old.client.execute_command(f"ACL SETUSER default {acl}")
    stray = counting_daemon(lab, servers)
    assert number(stray) == 1
    servers.proxy.target = free_port()  # new connections fail, and open ones go on
    servers.replicas()[0].kill()

    def write_error():
        with pytest.raises(RpcError) as refusal:
            stray.nng.call("Counters.Create", name="other")
        return str(refusal.value)

    wait_for(lambda: "0 of Redis's 1 replicas" in write_error(), "the replica to be missed")
    wait_for(lambda: "replicas answer" not in write_error(), "the daemon to hang up", 90)
    holds_for(6, write_error)
    servers.settle()
    promoted = servers.replicas()[0]
    promoted.client.execute_command("REPLICAOF", "NO", "ONE")
    assert next_number(lab.daemon(promoted, wait=False)) == 2

    servers.proxy.target = old.port
    assert_fenced_off(stray, "0 of Redis's 1 replicas")
    wait_for(lambda: "0 of Redis's 1 replicas" in stray.status().problem, "leases to wait too")


@pytest.mark.parametrize("seconds_ago, awaited", [(2, 1), (58, 0)])
def test_a_replica_that_another_daemon_has_just_seen_is_not_written_off(lab, seconds_ago, awaited):
    """The moment is too brief to reach through a daemon, so this calls the roll itself."""
    client = lab.redis().client
    script = "".join((ROOT / f"server/redis/{n}.lua").read_text() for n in ("replicas", "roll"))
    roll = f"{client.info()['run_id']} 1234567,"
    witness = f"1 {(client.time()[0] - seconds_ago) * 1000} {roll}"
    assert client.eval(script, 0, roll, 5000, witness, 0)[0] == awaited


def test_a_replica_that_has_only_just_started_can_be_promoted(lab):
    servers = Replicated(lab, durable=True)
    firnd = counting_daemon(lab, servers)
    servers.replicas()[0].restart()
    servers.settle()
    assert next_number(firnd) >= 1
    servers.fail_over()

    assert next_number(firnd) > 1
    wait_for(lambda: not firnd.status().problem, "leases to go on", 20)
    firnd.wait_fresh()


def test_a_shard_that_takes_over_the_namespace_owes_nothing_to_the_other_shards_replicas(lab):
    cluster = Cluster(lab, shards=2, durable=True)
    firnd = counting_daemon(lab, cluster)
    target = next(server for server in cluster.primaries() if server is not cluster.primary())
    cluster.start_migration(Cluster.LEASES, target)
    cluster.finish_migration(Cluster.LEASES, target)

    newcomer = lab.daemon(cluster)
    assert [next_number(firnd), next_number(newcomer)] == [1, 2]
