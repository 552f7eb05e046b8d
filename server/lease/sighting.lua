-- The `replicas` field of prelude.lua as redis_set_witness wants it, or nothing.
local record = redis.call("HGET", KEYS[1], "replicas") or ""
local count, seen, run_id = record:match("^(%d+) (%d+) (%x+) ")
local time = redis.call("TIME")
return count and { tonumber(count), time[1] * 1000 + math.floor(time[2] / 1000) - seen, run_id }
