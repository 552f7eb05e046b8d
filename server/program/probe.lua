-- Tries what the lease scripts need. Answers {the time in ms or why there is none, INFO's text}.
-- luacheck: read globals server replication
redis.call("HSET", KEYS[1], "probe", 1)
redis.call("DEL", KEYS[1])

local time = redis.pcall("TIME")
local now = time.err or time[1] * 1000 + math.floor(time[2] / 1000)
return { now, server .. replication }
