-- Opens each of the keeper's scripts. KEYS[1] is the lease hash, whose fields are:
--   version, layout, timezone  what every daemon of the namespace must agree on
--   slot:N                     "UNTIL FROM OWNER REPLID INSTANCE"
--   replicas                   "COUNT SEEN RUN_ID": when that primary last had all its replicas
--   day:YYYYMMDD:TEMPLATE      the highest number granted of a daily counter
-- A script answers {"ok", now, replicas, seen, run_id, free slots, values...}, or refuses before
-- its first write with {reason, now, details...}.

-- These two are part of the stored format.
local HORIZON, MARGIN = 2000, 1000
local MAX_CLOCK_DIFFERENCE = 10000

local hash = KEYS[1]
local agreed = { version = "1", layout = ARGV[1], timezone = ARGV[2] }
local estimate, wall = tonumber(ARGV[3]), tonumber(ARGV[4])
local remembered_count, remembered_seen = tonumber(ARGV[5]), tonumber(ARGV[6])
local acknowledged, forgive_run_id = tonumber(ARGV[7]), ARGV[8]
local first_slot, last_slot = tonumber(ARGV[9]), tonumber(ARGV[10])
local OWN_ARGS = 11

local time = redis.pcall("TIME")
if time.err then
  return { "no time", 0, time.err }
end
local now = time[1] * 1000 + math.floor(time[2] / 1000)
if math.min(math.abs(now - estimate), math.abs(now - wall)) > MAX_CLOCK_DIFFERENCE then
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

local function info(section)
  local text = redis.pcall("INFO", section)
  return type(text) == "string" and text or ""
end

local replication, server = info("replication"), info("server")
local replid = replication:match("master_replid:(%x+)") or "-"
local run_id = replid ~= "-" and server:match("run_id:(%x+)") or "-"

local function replicas_in_step()
  if run_id == "-" then
    return acknowledged
  end
  local count = 0
  for lag in replication:gmatch("state=online,offset=%d+,lag=(%d+)") do
    count = count + (tonumber(lag) <= 2 and 1 or 0)
  end
  return count
end

-- A server that was already running when another one wrote the record is a promoted replica, and
-- owes nothing to its old primary's count. One that started later may be that primary, restarted.
local function was_promoted(seen, writer)
  local uptime = server:match("uptime_in_seconds:(%d+)")
  return run_id ~= "-" and writer ~= run_id and uptime and now - (uptime - 1) * 1000 < seen
end

local function known_replicas()
  local count, seen, writer = (stored[4] or ""):match("^(%d+) (%d+) (%S+)$")
  count, seen = tonumber(count) or 0, tonumber(seen) or 0
  if was_promoted(seen, writer) then
    count = 0
  elseif remembered_count > count and remembered_seen > seen then
    count, seen = remembered_count, remembered_seen
  end
  local in_step = replicas_in_step()
  if in_step >= count then
    return in_step, now
  end
  -- Only replicas that the caller has missed all along are written off.
  if forgive_run_id == run_id and seen == remembered_seen then
    return math.max(in_step, acknowledged), now
  end
  return count, seen
end

-- Every script writes, so that a replica refuses it and WAIT has something to wait for.
local replicas, seen = known_replicas()
redis.call("HSET", hash, "version", agreed.version, "layout", agreed.layout,
  "timezone", agreed.timezone, "replicas", replicas .. " " .. whole(seen) .. " " .. run_id)
local reply = { "ok", now, replicas, seen, run_id, -1 }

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
