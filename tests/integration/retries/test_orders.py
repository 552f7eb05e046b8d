"""The example order service."""

import fcntl
from contextlib import contextmanager

import pytest

from harness import build, run, together, wait_for
from harness.retries import Request

CONFIG = (build.ROOT / "client/examples/orders/firnd.conf").read_text()


class Shop:
    def __init__(self, lab):
        self.lab = lab
        self.redis = lab.redis(durable=True)
        settings = {"redis.timeout": "10s", "guard.claim": "2s", "guard.cache_size": 0}
        self.daemon = lab.daemon(self.redis, settings, config=CONFIG)
        self.database = lab.path("orders")
        self.command = build.program("example_orders"), self.database
        self.env = {"FIRN_SERVER": self.daemon.url}

    def ask(self, *lines):
        return run(*self.command, env=self.env, input="\n".join(lines)).stdout.splitlines()

    def settle(self, line):
        """Retries until the answer is final."""
        return wait_for(lambda: [a for a in self.ask(line) if not a.startswith("retry")])[0]

    def rows(self, verb):
        return self.database.read_text().count(f"\t{verb} ")

    @contextmanager
    def stuck_paying(self, request_id, order):
        """A service that has marked the order paid, and waits to write to the database."""
        with self.database.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            line = self.lab.path("request")
            line.write_text(f"{request_id} pay {order}\n")
            with line.open() as stdin:
                service = self.lab.process(*self.command, env=self.env, stdin=stdin)
            get = self.daemon.nng.call
            wait_for(lambda: get("States.Get", machine="order", id=order).state == "paid")
            yield service


@pytest.fixture
def shop(lab):
    return Shop(lab)


def test_an_order_is_created_paid_and_shipped_once_however_often_it_is_asked(shop):
    (created,) = set(together(8, lambda _: shop.settle("r1 create alice")))
    order = created.removeprefix("created ")
    assert shop.daemon.nng.decode(order).user == "alice"
    assert shop.ask(
        f"r2 ship {order}",
        f"r3 pay {order}",
        f"r3 pay {order}\r",
        f"r4 pay {order}",
        f"r3 ship {order}",
        f"r5 ship {order}",
        "r6 pay",
    ) == [
        "refused: the order has no payment",
        f"paid {order}",
        f"paid {order}",
        "refused: the order is paid",
        "refused: that request ID was used for something else",
        f"shipped {order}",
        "refused: send REQUEST_ID VERB SUBJECT",
    ]
    assert [shop.rows(verb) for verb in ("create", "pay", "ship")] == [1, 1, 1]
    answers = shop.ask(*(f"b{i} create bob" for i in range(7)))
    assert [answer.split()[0] for answer in answers[:5]] == ["created"] * 5
    assert answers[6].startswith("retry: too many orders")


def test_a_retry_finishes_a_payment_whose_service_died(shop):
    order = shop.settle("r1 create alice").split()[1]
    with shop.stuck_paying("r2", order) as service:
        service.kill()
    assert shop.rows("pay") == 0
    assert shop.settle(f"r3 ship {order}") == "refused: the order has no payment"
    assert shop.settle(f"r2 pay {order}") == f"paid {order}"
    assert shop.rows("pay") == 1


def test_a_takeover_finds_the_last_owners_order_and_makes_no_other(shop):
    Request(shop.daemon.nng, "orders", "r1").begin("create alice", claim_ms=1)
    shop.database.write_text("r1\tcreate alice\tcreated A17\n")
    assert shop.settle("r1 create alice") == "created A17"
    assert not shop.redis.client.keys("*:state:*")


def test_an_id_that_the_guard_has_forgotten_cannot_be_used_for_something_else(shop):
    order = shop.settle("r1 create alice").split()[1]
    assert shop.redis.client.delete(Request(None, "orders", "r1").key)
    assert shop.settle(f"r1 pay {order}") == "refused: that request ID was used for something else"
    assert shop.settle(f"r2 pay {order}") == f"paid {order}"


def test_the_database_answers_when_redis_never_heard_of_the_result(shop):
    order = shop.settle("r1 create alice").split()[1]
    with shop.stuck_paying("r2", order) as service:
        shop.redis.kill()
    service.wait()
    known, new = shop.ask(f"r2 pay {order}", f"r3 ship {order}")
    assert known == f"paid {order}" and new.startswith("retry")

    shop.redis.start()
    assert shop.settle(f"r3 ship {order}") == f"shipped {order}"
    assert shop.settle(f"r2 pay {order}") == f"paid {order}"
    assert Request(shop.daemon.nng, "orders", "r2").inspect().attempt == 2
    assert shop.rows("pay") == 1
