-- Creates a counter, or finds that the same one is there.
-- luacheck: read globals OWN_ARGS hash load save describe
local name, definition = ARGV[OWN_ARGS], ARGV[OWN_ARGS + 1]
local max_counters = tonumber(ARGV[OWN_ARGS + 2])

local stored = redis.call("HGET", hash, "def:" .. name)
if stored and stored:match("^%d+ (.*)$") ~= definition then
  return { "exists" }
elseif not stored then
  if redis.call("HLEN", hash) >= 2 * max_counters then
    return { "full" }
  end
  local time = redis.call("TIME")
  local created = string.format("%s%06d", time[1], time[2])
  redis.call("HSET", hash, "def:" .. name, created .. " " .. definition, "state:" .. name, "")
end

local counter = load(name)
if not counter then
  return { "missing" }
end
-- A repeat writes too, so that WAIT covers what it reports.
save(counter)
return { "ok", describe(counter) }
