-- Extends leases, given as pairs of slot and owner. Values: each one's `until`, or 0 if it is lost.
-- luacheck: globals reply
-- luacheck: read globals OWN_ARGS HORIZON now hash whole read_pool live_lease
local count_free = ARGV[OWN_ARGS] == "1"

local fields, owners = {}, {}
for i = OWN_ARGS + 1, #ARGV, 2 do
  fields[#fields + 1], owners[#owners + 1] = "slot:" .. ARGV[i], ARGV[i + 1]
end

local horizon, updates = now + HORIZON, {}
local horizon_text = whole(horizon)
for i, record in ipairs(redis.call("HMGET", hash, unpack(fields))) do
  local ends, _, rest = live_lease(record, owners[i])
  if ends and ends < horizon then
    ends = horizon
    updates[#updates + 1] = fields[i]
    updates[#updates + 1] = horizon_text .. rest
  end
  reply[#reply + 1] = ends or 0
end
if #updates > 0 then
  redis.call("HSET", hash, unpack(updates))
end
if count_free then
  reply[6] = select(3, read_pool())
end
return reply
