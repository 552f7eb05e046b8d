-- One operation of the request guard. KEYS[1] is the record, a string of four lines:
--   STATE ATTEMPT RETENTION   the state is "claimed", "aborted" or "done"
--   OWNER
--   FINGERPRINT
--   RESPONSE                  any bytes, to the end
-- A claimed record lives for its claim and then its retention, so the claim is what its time to
-- live has above RETENTION. That is Redis's clock without a call to TIME.
-- The answer is {verdict, attempt, claim left, time to live, fingerprint, size, response}, or as
-- much of its start as the verdict needs.
local key, action, caller, retention = KEYS[1], ARGV[1], ARGV[2], ARGV[3]
local lifetime, subject = ARGV[4], ARGV[5]

if action == "begin" then
  local fresh = "claimed 1 " .. retention .. "\n" .. caller .. "\n" .. subject .. "\n"
  if redis.call("SET", key, fresh, "NX", "PX", lifetime) then
    return { "acquired", 1, lifetime - retention }
  end
end

local record = redis.call("GET", key)
if not record then
  return { "missing" }
end
local state, attempt, kept, owner, fingerprint, response_at =
  record:match("^(%l+) (%d+) (%d+)\n([^\n]*)\n([^\n]*)\n()")
if not state then
  return redis.error_reply("ERR the request's key holds something other than a guard record")
end

local function store(new_state, time_to_live, response)
  local head = new_state .. " " .. attempt .. " " .. retention .. "\n"
  redis.call("SET", key, head .. caller .. "\n" .. fingerprint .. "\n" .. response,
    "PX", time_to_live)
end

if action == "complete" and state == "claimed" and caller == owner then
  store("done", retention, subject)
  return { "completed", 0, 0, retention + 0, fingerprint }
end

-- An earlier success may not have reached the replicas, and WAIT waits only after a write.
local function rewrite()
  redis.call("SETRANGE", key, "0", state)
end

local time_to_live = redis.call("PTTL", key)
local claim_left = state == "claimed" and math.max(time_to_live - kept, 0) or 0
local size = #record - response_at + 1
-- The only owner that it ever had did nothing. The record is kept just to answer a resent abort.
local is_void = state == "aborted" and attempt == "1"

local function claim(verdict, at_least)
  local claim_ms = math.max(lifetime - retention, at_least)
  store("claimed", string.format("%.0f", claim_ms + retention), "")
  return { verdict, attempt + 0, claim_ms }
end

local function describe()
  if state == "done" then
    rewrite()
  end
  local verdict = state == "done" and "completed" or claim_left > 0 and "in_progress" or "abandoned"
  return { verdict, attempt + 0, claim_left, time_to_live, fingerprint, size }
end

if action == "inspect" then
  return is_void and { "missing" } or describe()
end

if action == "begin" then
  local takeover, max_size = ARGV[6] == "takeover", ARGV[7] + 0
  if is_void then
    fingerprint = subject
    return claim("acquired", 0)
  elseif fingerprint ~= subject then
    return { "conflict" }
  elseif state == "done" and size > max_size then
    return { "too large", 0, 0, 0, "", size }
  elseif state == "done" then
    rewrite()
    return { "replay", 0, 0, time_to_live, fingerprint, size, record:sub(response_at) }
  elseif state == "claimed" and caller == owner then
    return claim("acquired", claim_left)
  elseif claim_left == 0 and takeover then
    attempt = attempt + 1
    return claim("acquired", 0)
  end
  return describe()
end

if caller ~= owner then
  return { "not owner" }
elseif state == "claimed" and action == "extend" then
  return claim("extended", claim_left)
elseif state == "claimed" then
  store("aborted", attempt == "1" and "60000" or retention, "")
  return { "aborted" }
elseif state == "aborted" and action == "abort" then
  rewrite()
  return { "aborted" }
elseif state == "aborted" then
  return { "was aborted" }
elseif action ~= "complete" then
  return { "was completed" }
elseif record:sub(response_at) ~= subject then
  return { "other response" }
end
return describe()
