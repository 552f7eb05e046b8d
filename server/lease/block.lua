-- Grants numbers of a daily counter. Value: the first, or 0 if the caller's lease is not in force.
--
-- Whatever makes Redis forget a grant also ends every lease, and a new one takes 3 s to come into
-- force. So a number is never granted twice in one tick, and {code} tells the two apart.
-- luacheck: globals reply
-- luacheck: read globals OWN_ARGS now hash whole live_lease
local slot, owner = ARGV[OWN_ARGS], ARGV[OWN_ARGS + 1]
local date, template, oldest_date = ARGV[OWN_ARGS + 2], ARGV[OWN_ARGS + 3], ARGV[OWN_ARGS + 4]
local count, highest_seen = tonumber(ARGV[OWN_ARGS + 5]), tonumber(ARGV[OWN_ARGS + 6])

local ends, from = live_lease(redis.call("HGET", hash, "slot:" .. slot), owner)
if not ends or now < from then
  reply[#reply + 1] = 0
  return reply
end

local field = "day:" .. date .. ":" .. template
local granted = redis.call("HGET", hash, field)
if not granted then
  for _, name in ipairs(redis.call("HKEYS", hash)) do
    local day = name:match("^day:(%d+):")
    if day and tonumber(day) < tonumber(oldest_date) then
      redis.call("HDEL", hash, name)
    end
  end
end
local highest = math.max(tonumber(granted) or 0, highest_seen)
assert(highest + count < 2 ^ 53, "the daily counter has run out of numbers")
redis.call("HSET", hash, field, whole(highest + count))
reply[#reply + 1] = highest + 1
return reply
