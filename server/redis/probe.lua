-- Tries what the lease scripts need. Answers {the time in ms or why there is none, INFO's text}.
redis.call("HSET", KEYS[1], "probe", 1)
redis.call("DEL", KEYS[1])

local function info(section)
  local text = redis.pcall("INFO", section)
  return type(text) == "string" and text or ""
end

local time = redis.pcall("TIME")
local now = time.err or time[1] * 1000 + math.floor(time[2] / 1000)
return { now, info("server") .. info("replication") }
