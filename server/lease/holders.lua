-- The live leases of the slots ARGV[1] to ARGV[2]: slot, `from`, `until` and instance of each.
local time = redis.call("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local holders = {}
for slot = tonumber(ARGV[1]), tonumber(ARGV[2]) do
  local record = redis.call("HGET", KEYS[1], "slot:" .. slot) or ""
  local ends, from, instance = record:match("^(%d+) (%d+) %S+ %S+ (.*)$")
  if ends and now <= tonumber(ends) then
    holders[#holders + 1] = { slot, tonumber(from), tonumber(ends), instance }
  end
end
return holders
