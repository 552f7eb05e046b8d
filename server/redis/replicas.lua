-- Opens each script that reads INFO: which server this is, and which replicas it must hear from.
--
-- Replicas are told apart by address, or a newcomer could stand in for one that was promoted. NAMES
-- is a list of short digests, each ending in a comma. A roll, "RUN_ID NAMES", says which replicas
-- one run of a primary was known to have.
-- luacheck: ignore 211/replicas_online 211/join 211/is_successor

local function info(section)
  local text = redis.pcall("INFO", section)
  return type(text) == "string" and text or ""
end

local replication, server = info("replication"), info("server")
-- Both are "-" where INFO is blocked.
local replid = replication:match("master_replid:(%x+)") or "-"
local run_id = replid ~= "-" and server:match("run_id:(%x+)") or "-"

-- Returns the names of those heard from in the last `max_lag` seconds, and how many they are.
local function replicas_online(max_lag)
  local names, count = "", 0
  for address, lag in replication:gmatch("ip=([^\r\n]-),state=online,offset=%d+,lag=(%d+)") do
    if tonumber(lag) <= max_lag then
      names, count = names .. redis.sha1hex(address):sub(1, 7) .. ",", count + 1
    end
  end
  return names, count
end

-- Adds `more` to `names`. Also returns how many were new. Replicas behind one address share a name,
-- which is then listed once for each.
local function join(names, more)
  local unmatched, added = names, 0
  for name in more:gmatch("%x+,") do
    local rest, matches = unmatched:gsub(name, "", 1)
    unmatched = rest
    if matches == 0 then
      names, added = names .. name, added + 1
    end
  end
  return names, added
end

-- Whether this server is certainly not `writer`, nor `writer` restarted, and so owes nothing to the
-- roll that `writer` had `age` ms ago. Either it was already running then, even by a clock that is
-- 1 s behind, or it has been a replica since it started, and so was promoted. master_replid2 shows
-- nothing: a primary that restarts from a snapshot has one too.
local function is_successor(writer, age)
  if run_id == "-" or writer == run_id then
    return false
  end
  local uptime = server:match("uptime_in_seconds:(%d+)") or 0
  return (uptime - 1) * 1000 > age + 1000
    or info("stats"):find("total_net_repl_input_bytes:[1-9]") ~= nil
end
