-- One operation on an entity. KEYS[1] lists its last changes, newest first, each as
-- "VERSION STATE\nCAUSE". The cause identifies the request that made the change, or is empty.
-- The answer is {verdict, state, version, time to live}.
local key, action, retention, cause = KEYS[1], ARGV[1], ARGV[2], ARGV[3]
local to, from, expected = ARGV[4], ARGV[5], ARGV[6]
local REMEMBERED = 64

local function read(change)
  local version, state = change:match("^(%d+) ([^\n]+)\n")
  assert(version, "the entity's key holds something other than its changes")
  return state, version + 0
end

local function record(version)
  local change = string.format("%d ", version) .. to .. "\n" .. cause
  if redis.call("LPUSH", key, change) > REMEMBERED then
    redis.call("RPOP", key)
  end
  redis.call("PEXPIRE", key, retention)
  return { "changed", to, version }
end

local changes = redis.call("LRANGE", key, "0", cause == "" and "0" or "-1")
if #changes == 0 then
  return action == "create" and record(1) or { "missing" }
end

local ending = "\n" .. cause
for _, change in ipairs(cause == "" and {} or changes) do
  if change:sub(-#ending) == ending then
    -- That change may not have reached the replicas, and WAIT waits only after a write.
    redis.call("LSET", key, "0", changes[1])
    return { "replayed", read(change) }
  end
end

local state, version = read(changes[1])
local is_due = action == "transition" and state:lower() == from:lower()
if is_due and (expected == "0" or expected + 0 == version) then
  return record(version + 1)
end
return { "unchanged", state, version, redis.call("PTTL", key) }
