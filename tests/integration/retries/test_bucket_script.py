"""The arithmetic of bucket.lua, run in Redis without a daemon."""

import math
from fractions import Fraction

import pytest

from harness import build
from harness.retries import DAY_MS


# The shipped script with a clock that the test sets. Its keys expire by that clock too.
SET_CLOCK = """
local real, now = redis, tonumber(table.remove(ARGV))
local redis = { call = function(command, key, ...)
  if command == "TIME" then
    return { math.floor(now / 1000), now % 1000 * 1000 + 999 }
  elseif command == "SET" then
    local value, _, time_to_live = ...
    real.call("SET", key .. ":ends", string.format("%d", now + time_to_live), "EX", 600)
    return real.call("SET", key, value, "EX", 600)
  elseif now >= tonumber(real.call("GET", key .. ":ends") or 0) then
    real.call("DEL", key)
  end
  return real.call(command, key, ...)
end }
"""


@pytest.fixture
def take_at(lab):
    source = (build.ROOT / "server/retries/bucket.lua").read_text()
    script = lab.redis().client.register_script(SET_CLOCK + source)

    def run(now, limits, cost):
        reply = script(["bucket", "limits"], ["take", "%d %d %d" % limits, cost, now])
        return reply[0], reply[1], reply[3] if len(reply) > 3 else 0

    return run


@pytest.mark.parametrize(
    "limits",
    [
        (3, 3, 1000),
        (1500, 1500, 1000),
        (10**6, 10**6, 1000),
        (7, 1, DAY_MS),
        (10**12, 10**12 - 1, 8999),
        (5, 0, 1000),
        (10**12, 0, DAY_MS),
    ],
    ids=str,
)
def test_the_script_agrees_with_exact_arithmetic(take_at, dice, limits):
    size, refill, period = limits
    now, tokens, wait, verdicts = 1_800_000_000_123, size, 0, set()
    for _ in range(300):
        step = dice.choice([0, 1, wait, max(wait - 1, 0), dice.randrange(period)])
        if refill:
            tokens = min(size, tokens + Fraction(step * refill, period))
        elif (now + step) // period > now // period:
            tokens = size
        now += step
        cost = dice.choice([1, size, dice.randint(1, size), max(int(tokens), 1)])
        if cost <= tokens:
            tokens, wait = tokens - cost, 0
        elif refill:
            wait = math.ceil(Fraction(cost - tokens) * period / refill)
        else:
            wait = period - now % period
        verdict = "denied" if wait else "allowed"
        assert take_at(now, limits, cost) == (verdict, int(tokens), wait)
        verdicts.add(verdict)
    assert verdicts == {"allowed", "denied"}


@pytest.mark.parametrize("limits", [(1, 1, 1000), (1, 0, 1000)], ids=["refill", "quota"])
def test_a_clock_that_steps_back_grants_nothing_twice(take_at, limits):
    assert take_at(60_000, limits, 1) == ("allowed", 0, 0)
    assert take_at(50_000, limits, 1) == ("denied", 0, 11_000)
    assert take_at(60_999, limits, 1) == ("denied", 0, 1)
    assert take_at(61_000, limits, 1) == ("allowed", 0, 0)
