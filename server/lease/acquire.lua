-- Leases free slots. Values: `from`, then the slots.
-- luacheck: globals reply
-- luacheck: read globals OWN_ARGS HORIZON MARGIN now hash replid first_slot whole read_pool
local cursor_key, history = KEYS[2], KEYS[3]
local owner, instance = ARGV[OWN_ARGS], ARGV[OWN_ARGS + 1]
local needed, wanted = tonumber(ARGV[OWN_ARGS + 2]), tonumber(ARGV[OWN_ARGS + 3])
local HISTORY_PER_SLOT = 8

-- The cursor only spreads the choice, so whatever else is found in its key can be thrown away.
local cursor = redis.pcall("INCR", cursor_key)
if type(cursor) ~= "number" or cursor < 1 or cursor > 2 ^ 48 then
  redis.call("DEL", cursor_key)
  cursor = redis.call("INCR", cursor_key)
end

local function remember(slot, record)
  local records = { record }
  for older in (redis.call("HGET", history, slot) or ""):gmatch("[^\n]+") do
    records[#records + 1] = older
  end
  local kept = math.min(#records, HISTORY_PER_SLOT)
  redis.call("HSET", history, slot, table.concat(records, "\n", 1, kept))
end

local from = now + HORIZON + MARGIN
local lease = table.concat({ whole(now + HORIZON), whole(from), owner, replid, instance }, " ")
local records, is_free, free = read_pool()
local taken = 0
reply[#reply + 1] = from
for probe = 0, #records - 1 do
  if taken == wanted or (taken >= needed and (free - 1) * 2 < #records) then
    break
  end
  local i = (cursor - 1 + probe) % #records + 1
  if is_free[i] then
    local slot = first_slot + i - 1
    if records[i] then
      remember(slot, records[i])
    end
    redis.call("HSET", hash, "slot:" .. slot, lease)
    reply[#reply + 1] = slot
    taken, free = taken + 1, free - 1
  end
end
reply[6] = free
return reply
