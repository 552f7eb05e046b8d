"""Daemons follow the primary wherever it goes, and durable calls wait for every replica."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from redis import Redis

from harness import RpcError, assert_unique, build, free_port, refused, wait_for
from harness.retries import Request
from harness.topologies import Cluster, Replicated, Sentinels

BUCKET = {"buckets.api.quota": 1000000, "buckets.api.period": "1d"}


def begin(firnd, request_id=None):
    return Request(firnd.nng, id=request_id).begin().outcome


def take(firnd):
    return firnd.nng.call("Buckets.Take", policy="api", key="k").remaining


def wait_writing(firnd, timeout=30):
    wait_for(lambda: begin(firnd) and take(firnd), "writes to succeed", timeout, RpcError)


def failure(call):
    try:
        call()
    except RpcError as error:
        return error


def draw(firnd):
    return lambda: firnd.nng.snowflakes(100) + firnd.nng.ids("time", 10)


def hosts_file(lab, text):
    """A file that stands for DNS, and the variables that make a process use it."""
    path = lab.path("hosts")
    path.write_text(text)
    return path, {
        "LD_PRELOAD": next(Path("/usr").glob("lib*/*/libnss_wrapper.so")),
        "NSS_WRAPPER_HOSTS": path,
        "NSS_WRAPPER_DISABLE_DEEPBIND": 1,
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }


def second_address(lab, port):
    """Another server on the same port, and a client for it."""
    options = ["--bind", "127.0.0.2", "--port", port, "--dir", lab.directory, "--save", ""]
    lab.process(build.redis_server(), *options).wait_for_log("Ready to accept")
    return lab.own(Redis("127.0.0.2", port))


def test_a_new_daemon_on_an_old_primary_waits_for_the_replica_that_it_never_saw(lab):
    servers = Replicated(lab, durable=True)
    old = servers.primary()
    first = lab.daemon(servers)
    first.nng.call("Counters.Create", name="orders", uncached=True)
    first.kill()
    new = servers.fail_over(kill=False)
    wait_for(lambda: old.client.info("replication")["connected_slaves"] == 0, "the replica to go")

    stray, moved = lab.daemon(old, wait=False), lab.daemon(new, wait=False)
    stray.wait_for_log("lease acquired")
    assert wait_for(lambda: moved.nng.ids("orders"), "a number", 20, (RpcError, OSError)) == ["1"]
    with refused("UNAVAILABLE"):
        stray.nng.ids("orders")
    with refused("UNAVAILABLE", "0 of Redis's 1 replicas"):
        begin(stray)


def test_a_primary_turned_replica_with_connections_open_is_left(lab):
    servers = Replicated(lab, durable=True)
    firnd = lab.daemon(servers, BUCKET)
    load = lab.load(draw(firnd))
    assert begin(firnd, "before") == "acquired"
    left = take(firnd)

    servers.fail_over(kill=False)
    servers.settle()
    assert take(firnd) <= left - 1
    wait_writing(firnd)
    assert begin(firnd, "before") == "in_progress"
    firnd.wait_fresh()
    load.close()
    assert load.errors == []
    assert_unique(load.ids)


@pytest.mark.threaded
@pytest.mark.parametrize("topology", [Sentinels, Cluster])
def test_a_failover_under_load_fails_no_snowflake_call(lab, topology):
    servers = topology(lab, durable=True)
    daemons = lab.daemons(2, servers, BUCKET)
    loads = [lab.load(draw(firnd)) for firnd in daemons]
    requests = [f"request-{i}" for i in range(20)]
    assert {begin(daemons[0], request) for request in requests} == {"acquired"}

    servers.fail_over()
    for firnd in daemons:
        firnd.wait_fresh()
        for request in requests:
            assert wait_for(lambda: begin(firnd, request), ignoring=RpcError) == "in_progress"
        wait_writing(firnd)
    for load in loads:
        load.advance()
        load.close()
        assert load.errors == []
    assert_unique(loads[0].ids + loads[1].ids)


def keep_from_being_demoted(server):
    server.client.execute_command("ACL SETUSER default -replicaof -slaveof -client")


@pytest.mark.parametrize("topology", [Replicated, Sentinels])
def test_an_old_primary_kept_alive_with_a_daemon_on_it_causes_no_duplicate(lab, topology):
    """Both daemons want the only slot, so IDs from both in one millisecond could be the same."""
    servers = topology(lab)
    old, settings = servers.primary(), {"slots": "5", "max_slots": 1}
    keep_from_being_demoted(old)
    routes = [lab.proxy(sentinel) for sentinel in getattr(servers, "sentinels", [])]
    url = f"redis-sentinel://{','.join(route.address for route in routes)}/{Sentinels.NAME}"
    stranded = lab.daemon(url if routes else old, settings)
    for route in routes[1:]:
        route.cut()
    servers.fail_over(kill=False)

    newcomer = lab.daemon(servers, settings)
    pairs = [(newcomer.nng.snowflakes(4096), stranded.nng.snowflakes(4096)) for _ in range(20)]
    assert old.client.info()["role"] == "master"
    assert max(max(ids) for _, ids in pairs) < min(min(ids) for ids, _ in pairs)


def test_every_connection_leaves_an_old_primary_that_the_sentinels_cannot_demote(lab):
    servers = Sentinels(lab, durable=True)
    firnd, old = lab.daemon(servers, BUCKET), servers.primary()
    keep_from_being_demoted(old)
    new = servers.fail_over(kill=False)

    wait_for(lambda: firnd.log.count("the Sentinels name another primary") == 3, "three moves")
    keys = old.client.dbsize()
    wait_writing(firnd)
    firnd.wait_fresh()
    assert old.client.dbsize() == keys < new.client.dbsize()


def start_moving(cluster, pattern):
    (key,) = [key for server in cluster.servers for key in server.client.keys(pattern)]
    source = cluster.primary(key)
    target = next(server for server in cluster.servers if server is not source)
    cluster.start_migration(key, target)
    return key, source, target


def errors(server, code):
    statistic = server.client.info("errorstats").get(f"errorstat_{code}", 0)
    return int(re.search(r"\d+", str(statistic))[0])


def test_a_cluster_is_followed_while_a_slot_moves(lab):
    cluster = Cluster(lab, shards=2, replicas=0, durable=True)
    firnd = lab.daemon(cluster, BUCKET | {"redis.timeout": "10s"})
    assert begin(firnd, "moving") == "acquired"
    key, source, target = start_moving(cluster, "*moving*")
    assert begin(firnd, "moving") == "in_progress"
    assert errors(source, "ASK") == 1
    cluster.finish_migration(key, target)
    assert {begin(firnd, "moving") for _ in range(5)} == {"in_progress"}
    assert errors(source, "MOVED") == 1

    # A bucket has several keys, not all of which exist, and no server takes those during a move.
    left = take(firnd)
    key, source, target = start_moving(cluster, "*api*")
    with ThreadPoolExecutor() as pool:
        taking = pool.submit(take, firnd)
        wait_for(lambda: errors(target, "TRYAGAIN"), "TRYAGAIN")
        cluster.finish_migration(key, target)
        assert taking.result() == left - 1


def test_keys_go_straight_to_their_shards(lab):
    options = ["--cluster-preferred-endpoint-type", "unknown-endpoint"]
    cluster = Cluster(lab, *options, shards=2, replicas=0, durable=True)
    firnd = lab.daemon(cluster)
    assert {begin(firnd, f"{{{i}}}订单-{i}") for i in range(100)} == {"acquired"}
    for server in cluster.servers:
        assert server.client.dbsize() > 20
        # A new connection asks each shard once for the lease hash's record of replicas.
        assert server.client.info("errorstats").get("errorstat_MOVED") in (
            None,
            "count=1",
            {"count": 1},
        )


@pytest.mark.parametrize("acl", ["+@all", "-@dangerous"])
def test_durable_calls_stop_while_a_replica_is_silent(lab, acl):
    servers = Replicated(lab, replicas=2)
    primary = servers.primary()
    primary.client.execute_command(f"ACL SETUSER firn on >pw ~* +@all {acl}")
    url = f"redis://firn:pw@{primary.address}"
    firnd = lab.daemon(url, BUCKET | {"redis.durability": "trust"})
    assert begin(firnd) == "acquired"

    servers.replicas()[0].pause()
    assert failure(lambda: begin(firnd)).status in ("UNKNOWN", "UNAVAILABLE")
    firnd.wait_for_log("durable writes are paused")
    keys = primary.client.dbsize()
    with refused("UNAVAILABLE", "only 1 of Redis's 2 replicas"):
        begin(firnd)
    assert primary.client.dbsize() == keys
    assert take(firnd) and firnd.nng.snowflakes()

    servers.replicas()[0].resume()
    wait_writing(firnd)


def test_a_new_replica_counts_from_the_next_call(lab):
    primary = lab.redis("--repl-diskless-sync-delay", 0, durable=True)
    firnd = lab.daemon(primary, wait=False)
    wait_for(lambda: begin(firnd), ignoring=(OSError, RpcError))
    replica = lab.redis("--replicaof", "127.0.0.1", primary.port)
    wait_for(lambda: primary.client.info().get("slave0", {}).get("state") == "online", interval=0)
    replica.pause()
    assert failure(lambda: begin(firnd)).status in ("UNKNOWN", "UNAVAILABLE")


@pytest.mark.all
@pytest.mark.parametrize("acl", ["+@all", "-info"])
def test_a_replica_that_is_gone_for_a_minute_is_given_up(lab, acl):
    servers = Replicated(lab, durable=True)
    servers.primary().client.execute_command(f"ACL SETUSER default {acl}")
    firnd = lab.daemon(servers, BUCKET)
    servers.replicas()[0].kill()
    assert failure(lambda: begin(firnd))
    connections = servers.proxy.connections
    wait_writing(firnd, timeout=90)
    assert servers.proxy.connections > connections


def test_a_promoted_replica_behind_the_same_address_owes_no_replicas(lab):
    servers = Replicated(lab, durable=True)
    firnd = lab.daemon(servers, BUCKET)
    firnd.wait_fresh()
    assert begin(firnd, "before") == "acquired"
    servers.fail_over()
    wait_writing(firnd)
    assert begin(firnd, "before") == "in_progress"


def test_a_name_is_followed_to_its_new_address(lab):
    old = lab.redis()
    new = second_address(lab, old.port)
    hosts, env = hosts_file(lab, "127.0.0.1 redis.test\n")
    firnd = lab.daemon(f"redis://redis.test:{old.port}", env=env)

    draft = lab.path("hosts")
    draft.write_text("127.0.0.2 redis.test\n")
    draft.replace(hosts)
    wait_for(lambda: new.exists("firn:{default}"), "a lease at the new address")
    wait_for(lambda: len(old.client.client_list()) == 1, "the old address to be left")
    firnd.wait_fresh()


def test_the_primary_is_found_among_the_addresses_of_a_name(lab):
    primary = lab.redis()
    second_address(lab, primary.port).execute_command("REPLICAOF", "127.0.0.1", primary.port)
    _, env = hosts_file(lab, "".join(f"127.0.0.{i} redis.test\n" for i in (3, 2, 1)))
    assert lab.daemon(f"redis://redis.test:{primary.port}", env=env).nng.snowflakes()


def test_a_lookup_that_hangs_holds_up_nothing(lab):
    redis = lab.redis(durable=True)
    hosts, env = hosts_file(lab, "127.0.0.1 redis.test\n")
    firnd = lab.daemon(f"redis://redis.test:{redis.port}", env=env)

    # Whoever opens a pipe waits for a writer, and there is none.
    os.mkfifo(pipe := lab.path("hosts"))
    pipe.replace(hosts)
    firnd.wait_fresh()
    assert begin(firnd) == "acquired"
    assert firnd.stop() == 0


def test_a_server_that_is_loading_or_cannot_save_changes_nothing(lab):
    redis = lab.redis("--key-load-delay", 20000, "--loading-process-events-interval-bytes", 1024)
    redis.client.mset({f"filler:{i}": os.urandom(1024) for i in range(150)})
    firnd = lab.daemon(redis, BUCKET | {"redis.durability": "trust"})
    left = take(firnd)
    redis.snapshot()
    redis.kill()
    with ThreadPoolExecutor() as pool:
        pool.submit(redis.start)
        error = wait_for(lambda: (e := failure(lambda: take(firnd))) and "LOADING" in str(e) and e)
        assert error.status == "UNAVAILABLE"
    wait_for(lambda: begin(firnd), ignoring=RpcError)
    assert take(firnd) == left - 1

    (redis.data / "dump.rdb").unlink()
    (redis.data / "dump.rdb").mkdir()
    redis.client.config_set("save", "3600 1")
    redis.client.bgsave()
    wait_for(lambda: redis.client.info()["rdb_last_bgsave_status"] == "err", "the save to fail")
    with refused("UNAVAILABLE", "cannot write to its disk"):
        take(firnd)
    redis.client.config_set("save", "")
    assert take(firnd) == left - 2


def test_a_replaced_password_file_is_read_at_the_next_connection(lab):
    redis = lab.redis(durable=True)
    redis.client.execute_command("ACL SETUSER firn on >first ~* +@all")
    file = lab.path("password")
    file.write_text("first")
    settings = BUCKET | {"redis.username": "firn", "redis.password_file": file}
    firnd = lab.daemon(redis, settings)

    redis.client.execute_command("ACL SETUSER firn resetpass >second")
    redis.client.execute_command("CLIENT KILL USER firn")
    wait_for(lambda: firnd.metric("firn_redis_breaker_open") == 3, "the breakers to open")
    with refused("UNAVAILABLE", "WRONGPASS"):
        take(firnd)
    file.write_text("second\n")
    wait_writing(firnd)
    wait_for(lambda: firnd.metric("firn_redis_breaker_open") == 0, "the breakers to close")
    assert firnd.metric("firn_redis_errors_total", connection="plain", kind="unavailable") >= 1
    assert firnd.metric("firn_redis_duration_seconds_count", connection="plain") == 1


def test_a_cluster_works_over_tls_with_large_replies(lab, certificates):
    port, (cert, key) = free_port(), certificates.server
    options = ["--tls-port", port, "--tls-cert-file", cert, "--tls-key-file", key]
    options += ["--tls-ca-cert-file", certificates.ca, "--tls-auth-clients", "no"]
    options += ["--tls-cluster", "yes", "--cluster-enabled", "yes"]
    redis = lab.redis(*options, "--cluster-port", free_port(), durable=True)
    redis.client.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
    firnd = lab.daemon(f"rediss-cluster://localhost:{port}", {"redis.ca_file": certificates.ca})

    request, response = {"scope": "s", "request_id": "r", "owner": "owner"}, os.urandom(200_000)
    firnd.nng.call("Requests.Begin", fingerprint="f", **request)
    firnd.nng.call("Requests.Complete", response=response, **request)
    firnd.kill()
    firnd.start().wait_status()
    assert firnd.nng.call("Requests.Begin", fingerprint="f", **request).response == response
