-- Joins the replicas that are online to those of two rolls, and writes nothing. Answers {how many
-- they are, the new roll}, or {} where INFO is blocked.
-- luacheck: read globals run_id replicas_online join is_successor
local own_writer, own_names = ARGV[1]:match("^(%S+) (%S*)$")
local own_age = tonumber(ARGV[2])
local witness_seen, witness_writer, witness_names = ARGV[3]:match("(%d+) (%S+) (%S*)$")
-- If given, the missing are written off, provided that this many are still online.
local remaining = tonumber(ARGV[4])

if run_id == "-" then
  return {}
end

local names, count = replicas_online(math.huge)

local function add(writer, known, age)
  if not is_successor(writer, age) then
    local all, added = join(names, known)
    names, count = all, count + added
  end
end

local forgiven = remaining and own_writer == run_id and count >= remaining
if own_writer and not forgiven then
  add(own_writer, own_names, own_age)
end
if witness_writer then
  local time = redis.call("TIME")
  local age = time[1] * 1000 + time[2] / 1000 - witness_seen
  -- If the witness has seen them since the caller last looked, they came back meanwhile.
  if not forgiven or age <= own_age then
    add(witness_writer, witness_names, age)
  end
end
return { count, run_id .. " " .. names }
