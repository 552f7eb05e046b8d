-- Follows redis/replicas.lua in each of the keeper's scripts. KEYS[1] is the lease hash:
--   version, layout, timezone  what every daemon of the namespace must agree on
--   slot:N                     "UNTIL FROM OWNER REPLID INSTANCE"
--   replicas                   "COUNT SEEN ROLL": when the roll's primary last had all of them
--   day:YYYYMMDD:TEMPLATE      the highest number granted of a daily counter
-- A script answers {"ok", now, replicas, seen, run_id, free slots, names, values...}, or refuses
-- before its first write with {reason, now, details...}.
-- luacheck: ignore 211/HORIZON 211/MARGIN 211/OWN_ARGS 211/reply 211/read_pool 211/live_lease
-- luacheck: read globals replid run_id replicas_online join is_successor

-- These two are part of the stored format.
local HORIZON, MARGIN = 2000, 1000
local MAX_LAG_SECONDS = 2

local hash = KEYS[1]
local agreed = { version = "1", layout = ARGV[1], timezone = ARGV[2] }
local first_slot, last_slot = tonumber(ARGV[3]), tonumber(ARGV[4])
local estimate, wall, max_clock_difference = tonumber(ARGV[5]), tonumber(ARGV[6]), tonumber(ARGV[7])
local remembered_count, remembered_seen = tonumber(ARGV[8]), tonumber(ARGV[9])
local same_primary, remembered_names = ARGV[10] == run_id, ARGV[11]
local acknowledged, forgive = tonumber(ARGV[12]), ARGV[13] == "1"
local OWN_ARGS = 14

local time = redis.pcall("TIME")
if time.err then
  return { "no time", 0, time.err }
end
local now = time[1] * 1000 + math.floor(time[2] / 1000)
if math.min(math.abs(now - estimate), math.abs(now - wall)) > max_clock_difference then
  return { "clock", now }
end

local stored = redis.call("HMGET", hash, "version", "layout", "timezone", "replicas")
for i, name in ipairs({ "version", "layout", "timezone" }) do
  if stored[i] and stored[i] ~= agreed[name] then
    return { "differs", now, name, stored[i], agreed[name] }
  end
end

-- Joining a number to a string would keep only 14 digits.
local function whole(number)
  return string.format("%.0f", number)
end

-- Returns how many replicas must acknowledge this script, when all were last seen, and their names.
local function known_replicas()
  local count, seen, writer, names = (stored[4] or ""):match("^(%d+) (%d+) (%S+) (%S*)$")
  count, seen, names = tonumber(count) or 0, tonumber(seen) or 0, names or ""
  local inherited = writer and is_successor(writer, now - seen)
  if inherited then
    count, names = 0, ""
  end
  if remembered_count >= math.max(count, 1) and remembered_seen > seen
    and (not inherited or same_primary) then
    count, seen, names = remembered_count, remembered_seen, remembered_names
  end
  local present, in_step = replicas_online(MAX_LAG_SECONDS)
  if run_id == "-" then
    present, in_step, names = "", acknowledged, ""
  end
  local all, missing = join(present, names)
  -- Only replicas that the caller has missed all along are written off.
  local forgiven = forgive and same_primary and seen == remembered_seen and in_step >= acknowledged
  if (in_step >= count and missing == 0) or forgiven then
    return in_step, now, present
  end
  return math.max(count, in_step + missing), seen, all
end

-- Every script writes, so that a replica refuses it and WAIT has something to wait for.
local replicas, seen, names = known_replicas()
local sighting = table.concat({ replicas, whole(seen), run_id, names }, " ")
redis.call("HSET", hash, "version", agreed.version, "layout", agreed.layout,
  "timezone", agreed.timezone, "replicas", sighting)
local reply = { "ok", now, replicas, seen, run_id, -1, names }

-- Returns the pool's records in slot order, a table that says which are free, and how many are.
local function read_pool()
  local fields, is_free, free = {}, {}, 0
  for slot = first_slot, last_slot do
    fields[#fields + 1] = "slot:" .. slot
  end
  local records = redis.call("HMGET", hash, unpack(fields))
  for i, record in ipairs(records) do
    is_free[i] = not record or (tonumber(record:match("^%d+")) or 0) < now
    free = free + (is_free[i] and 1 or 0)
  end
  return records, is_free, free
end

-- Returns `until`, `from` and the record's text after `until`, if the lease is still `owner`'s.
local function live_lease(record, owner)
  local ends, rest, from, holder, lineage = (record or ""):match("^(%d+)( (%d+) (%S+) (%S+) .*)$")
  if holder == owner and lineage == replid and now <= tonumber(ends) then
    return tonumber(ends), tonumber(from), rest
  end
end
