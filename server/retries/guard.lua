-- Operations of the request guard, one for each key. A key holds a record, a string of four lines:
--   STATE ATTEMPT RETENTION   the state is "claimed", "aborted" or "done"
--   OWNER
--   FINGERPRINT
--   RESPONSE                  any bytes, to the end
-- A claimed record lives for its claim and then its retention, so the claim is what its time to
-- live has above RETENTION. That is Redis's clock without a call to TIME.
--
-- Each answer is {verdict, attempt, claim left, time to live, fingerprint, size, response}, or as
-- much of its start as the verdict needs. Tables are slow to return, so the two usual answers are
-- bare: 1 for a new request's begin, and the fingerprint for its complete.
--
-- ARGV[1] is the most that one replay may ever have. ARGV[2] is what this run's replays may have
-- together: one that does not fit is "deferred", with its size, for the daemon to ask again.
local call, max_replay_size, room = redis.call, ARGV[1], ARGV[2] + 0
local VOID_MS = "60000"

local function store(key, state, attempt, retention, owner, fingerprint, response, time_to_live)
  call("SET", key, state .. " " .. attempt .. " " .. retention .. "\n" .. owner .. "\n"
    .. fingerprint .. "\n" .. response, "PX", time_to_live)
end

-- `lifetime` is the claim plus the retention; `subject` is a fingerprint or a response.
local function operate(key, action, caller, retention, lifetime, subject)
  local begins = action == "begin" or action == "takeover"
  if begins and call("SET", key, "claimed 1 " .. retention .. "\n" .. caller .. "\n" .. subject
    .. "\n", "NX", "PX", lifetime) then
    return 1
  end

  local record = redis.pcall("GET", key)
  if type(record) ~= "string" then
    return { record and "unreadable" or "missing" }
  end
  local state, attempt, kept, owner, fingerprint, response_at =
    record:match("^(%l+) (%d+) (%d+)\n([^\n]*)\n([^\n]*)\n()")
  if not state then
    return { "unreadable" }
  end
  local holds = state == "claimed" and caller == owner
  if holds and action == "complete" then
    store(key, "done", attempt, retention, owner, fingerprint, subject, retention)
    return fingerprint
  end

  -- The only owner that it ever had did nothing. The record is kept just to answer a resent abort.
  local is_void = state == "aborted" and attempt == "1"
  local time_to_live, size = call("PTTL", key), #record - response_at + 1
  local claim_left = state == "claimed" and math.max(time_to_live - kept, 0) or 0
  local verdict = state == "done" and "completed" or claim_left > 0 and "in_progress" or "abandoned"
  local response

  if action == "inspect" then
    verdict = is_void and "missing" or verdict
  elseif begins then
    if not is_void and fingerprint ~= subject then
      return { "conflict" }
    elseif state == "done" and size > max_replay_size + 0 then
      return { "too large" }
    elseif state == "done" and size > room then
      return { "deferred", 0, 0, 0, "", size }
    elseif state == "done" then
      verdict, response, room = "replay", record:sub(response_at), room - size
    elseif is_void or holds then
      verdict, fingerprint = "acquired", subject
    elseif verdict == "abandoned" and action == "takeover" then
      verdict, attempt = "acquired", attempt + 1
    end
  elseif caller ~= owner then
    return { "not owner" }
  elseif holds and action == "extend" then
    verdict = "extended"
  elseif state ~= "done" and action == "abort" then
    verdict = "aborted"
  elseif state == "aborted" then
    return { "was aborted" }
  elseif action ~= "complete" then
    return { "was completed" }
  elseif record:sub(response_at) ~= subject then
    return { "other response" }
  end

  -- Even an earlier success is written again: it may not have reached the replicas, and WAIT waits
  -- only after a write.
  if verdict == "acquired" or verdict == "extended" then
    claim_left = math.max(lifetime - retention, claim_left)
    store(key, "claimed", attempt, retention, caller, fingerprint, "",
      string.format("%d", claim_left + retention))
  elseif verdict == "aborted" then
    store(key, "aborted", attempt, retention, owner, fingerprint, "",
      attempt == "1" and VOID_MS or retention)
  elseif state == "done" then
    call("SETRANGE", key, "0", state)
  end
  return { verdict, attempt + 0, claim_left, time_to_live, fingerprint, size, response }
end

local answers = {}
for i, key in ipairs(KEYS) do
  answers[i] = operate(key, unpack(ARGV, 5 * i - 2, 5 * i + 2))
end
return answers
