"""The retry tools when Redis, the network or a daemon fails."""

import random
import threading
import time

import pytest

from harness import TRANSPORTS, RpcError, fresh, refused, together, wait_for
from harness.retries import CONFIG, Request, create, move, resending, take


def changes(client, name):
    """One call to each script that has an effect, and the answer that it must always get."""
    payment = Request(client, id=name)
    return [
        (lambda: payment.begin(owner="me").outcome, "acquired"),
        (lambda: payment.complete("me").expires_in_ms > 0, True),
        (lambda: take(client, "slow", name, request_id="r").remaining, 9),
        (lambda: create(client, "order", name, request_id="r").outcome, "created"),
        (lambda: move(client, "order", name, "created", "paid", request_id="r").outcome, "applied"),
    ]


def exercise(client):
    for send, expected in changes(client, fresh()):
        assert resending(send) == expected


def test_a_resend_after_a_lost_reply_has_one_effect_and_the_same_answer(lab):
    proxy = lab.proxy(lab.redis(durable=True))
    client, name = lab.daemon(proxy, config=CONFIG).nng, fresh()
    exercise(client)
    for send, expected in changes(client, name):
        proxy.drop_reply(to=name.encode())
        with refused("UNKNOWN"):
            send()
        assert resending(send) == expected
    assert Request(client, id=name).inspect().attempt == 1
    assert client.call("Buckets.Get", policy="slow", key=name).remaining == 9
    assert client.call("States.Get", machine="order", id=name).version == 2


def test_calls_get_their_own_replies_after_a_script_flush_or_a_late_reply(lab):
    redis = lab.redis(durable=True)
    proxy = lab.proxy(redis)
    client = lab.daemon(proxy, {"redis.timeout": "2s"}, config=CONFIG).nng
    exercise(client)
    for send, expected in changes(client, fresh()):
        redis.client.script_flush()
        assert send() == expected

    slow, done = Request(client), Request(client).finish(b"mine")
    proxy.delay_reply(2.5, to=slow.key.encode())
    with refused("UNKNOWN"):
        slow.begin()
    assert resending(done.inspect).state == "completed"
    assert resending(slow.begin).outcome == "in_progress"


@pytest.mark.parametrize("fault", ["killed", "frozen"])
def test_while_redis_is_down_nothing_is_acquired_and_ids_still_flow(lab, fault):
    redis = lab.redis(durable=True)
    daemon = lab.daemon(redis, {"redis.timeout": "1s"}, config=CONFIG)
    client = daemon.nng
    exercise(client)
    done = Request(client)
    resending(lambda: done.begin(owner="me"))
    resending(lambda: done.complete("me"))
    redis.kill() if fault == "killed" else redis.pause()

    for send, _ in changes(client, fresh()):
        wait_for(lambda: is_refused_unsent(send), "the breaker to open")
    for send, _ in changes(client, fresh()) * 10:
        assert is_refused_unsent(send)
    assert daemon.metric("firn_retry_errors_total", tool="guard", kind="UNAVAILABLE") >= 20
    assert done.begin().response == b"paid"
    assert len(client.snowflakes(1000)) == 1000

    redis.start() if fault == "killed" else redis.resume()
    exercise(client)


def is_refused_unsent(send):
    with pytest.raises(RpcError) as failure:
        send()
    assert failure.value.status in ("UNAVAILABLE", "UNKNOWN")
    return failure.value.status == "UNAVAILABLE"


def test_a_redis_that_may_forget_serves_buckets_and_nothing_else(lab):
    redis = lab.redis()
    client = lab.daemon(redis, config=CONFIG).nng
    for send in (Request(client).begin, lambda: create(client, "order", "o")):
        with refused("FAILED_PRECONDITION", "append"):
            send()
    assert take(client, "slow", "k").outcome == "allowed"
    assert not redis.client.keys("*:guard:*") + redis.client.keys("*:state:*")


def test_reporting_an_earlier_success_writes_so_that_wait_covers_it(lab):
    redis = lab.redis(durable=True)
    client, name = lab.daemon(redis, {"guard.cache_size": 0}, config=CONFIG).nng, fresh()
    done, aborted = Request(client), Request(client)
    done.begin(owner="me"), aborted.begin(owner="me")
    sends = [lambda: done.complete("me"), done.begin, done.inspect, lambda: aborted.abort("me")]
    sends += [send for send, _ in changes(client, name)[3:]]
    for send in sends:
        send()

    def writes():
        logs = b"".join(path.read_bytes() for path in redis.data.rglob("*.aof"))
        return logs.count(b":guard:") + logs.count(b":state:")

    for send in sends:
        before = writes()
        send()
        assert writes() > before


class Payment:
    """Copies of one request, each from a careful caller, and the card that they may charge."""

    def __init__(self, daemons):
        self.clients = [daemon.client(transport) for daemon in daemons for transport in TRANSPORTS]
        self.request = Request(None)
        self.charges = []
        self.waiting = set()
        self.may_finish = threading.Event()

    def send(self, action, *args, **fields):
        return resending(lambda: action(*args, via=random.choice(self.clients), **fields))

    def copy(self, index):
        owner = fresh()
        while True:
            answer = self.send(self.request.begin, owner=owner, claim_ms=600_000, takeover=True)
            self.waiting.add(index)
            if answer.outcome == "replay":
                return answer.response
            if answer.outcome == "acquired":
                self.charges.append(owner)
                self.may_finish.wait()
                self.send(self.request.complete, owner, f"receipt {owner}".encode())
            else:
                assert answer.outcome == "in_progress"
                self.may_finish.wait(random.uniform(2, 4))
                time.sleep(random.random())


@pytest.mark.parametrize("crashes", [False, True], ids=["calm", "crashes"])
def test_a_thousand_copies_of_a_payment_charge_once(lab, crashes):
    redis = lab.redis(durable=True)
    daemons = lab.daemons(3, redis, config=CONFIG)
    payment = Payment(daemons)

    def crash(*victims):
        for victim in victims if crashes else ():
            victim.kill()
            victim.start()

    def direct():
        try:
            wait_for(lambda: payment.waiting, "the first answer", 60, interval=0.001)
            crash(redis, daemons[0])
            wait_for(lambda: len(payment.waiting) == 1000, "every copy to be answered", 90)
            crash(daemons[1], redis)
        finally:
            payment.may_finish.set()
        wait_for(lambda: "receipt" in redis.client.get(payment.request.key), "the receipt", 90)
        crash(redis, *daemons)

    *responses, _ = together(1001, lambda i: payment.copy(i) if i < 1000 else direct())
    (charge,) = payment.charges
    assert responses == [f"receipt {charge}".encode()] * 1000
    for daemon in daemons:
        daemon.wait_ready()
        assert resending(lambda: payment.request.begin(via=daemon.nng)).response == responses[0]
