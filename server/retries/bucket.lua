-- One operation on a token bucket. Its keys are strings, and any of them may be missing:
--   KEYS[1]  "SPENT UNIT TIME": what had been spent at that time. Missing means full
--   KEYS[2]  an admin's limits for this bucket, in place of the policy's
--   KEYS[3]  "COST REMAINING SIZE": the receipt for a request ID, if the take has one
-- Limits are "SIZE REFILL PERIOD", where a refill of 0 makes the size a quota for each period.
-- Spending is counted in 1/UNIT of a token. For a refilling bucket the unit is its period, so that
-- REFILL come back each millisecond and nothing is rounded. The daemon keeps that below 2^53.
-- The answer is {verdict, remaining, size, retry after, refill, period, adjusted for}.
local action, policy = ARGV[1], ARGV[2]
local MIN_RECEIPT_MS, MAX_RECEIPT_MS = 60000, 86400000

local time = redis.call("TIME")
local clock = time[1] * 1000 + math.floor(time[2] / 1000)
local stored = redis.call("MGET", unpack(KEYS))

local function read(text)
  local first, second, third = text:match("^(%d+) (%d+) (%d+)$")
  assert(first, "the bucket's key holds something other than a bucket")
  return first + 0, second + 0, third + 0
end

local function write(key, first, second, third, time_to_live)
  redis.call("SET", key, string.format("%d %d %d", first, second, third),
    "PX", string.format("%d", time_to_live))
end

local spent, unit, since = 0, 1, clock
if stored[1] then
  spent, unit, since = read(stored[1])
end
-- If the clock has stepped back, the bucket waits for it.
local now = math.max(clock, since)

local size, refill, period
local function obey(limits)
  size, refill, period = read(limits)
  local new_unit = refill > 0 and period or 1
  if new_unit ~= unit then
    spent, unit = math.ceil(spent / unit * new_unit), new_unit
  end
  if refill > 0 then
    spent = math.min(spent, size * unit)
  end
end

local function remaining()
  return math.max(size - math.ceil(spent / unit), 0)
end

local function time_to_regain(amount)
  return now - clock + (refill > 0 and math.ceil(amount / refill) or period - now % period)
end

local function save()
  if spent > 0 then
    write(KEYS[1], spent, unit, now, time_to_regain(spent))
  else
    redis.call("DEL", KEYS[1])
  end
end

obey(stored[2] or policy)
if refill > 0 then
  spent = math.max(spent - (now - since) * refill, 0)
elseif since < now - now % period then
  spent = 0
end

if action == "take" then
  local cost = ARGV[3] + 0
  if stored[3] then
    local charged, left, limit = read(stored[3])
    return { charged == cost and "replayed" or "other cost", left, limit }
  elseif cost > size then
    return { "too costly", remaining(), size }
  elseif cost > remaining() then
    return { "denied", remaining(), size, time_to_regain(spent - (size - cost) * unit) }
  end
  spent = spent + cost * unit
  save()
  if KEYS[3] then
    write(KEYS[3], cost, remaining(), size,
      math.min(math.max(period, MIN_RECEIPT_MS), MAX_RECEIPT_MS))
  end
  return { "allowed", remaining(), size }
end

if action == "adjust" then
  redis.call("SET", KEYS[2], ARGV[3], "PX", ARGV[4])
  obey(ARGV[3])
  save()
elseif action == "restore" then
  redis.call("DEL", KEYS[2])
  obey(policy)
  save()
end
return { "described", remaining(), size, 0, refill, period,
  math.max(redis.call("PTTL", KEYS[2]), 0) }
