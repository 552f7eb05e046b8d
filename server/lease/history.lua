-- The lease of slot ARGV[1] that covered the millisecond ARGV[2], in the form of holders.lua.
local slot, moment = ARGV[1], tonumber(ARGV[2])
local current = redis.call("HGET", KEYS[1], "slot:" .. slot) or ""
local earlier = redis.call("HGET", KEYS[2], slot) or ""
for ends, from, instance in (current .. "\n" .. earlier):gmatch("(%d+) (%d+) %S+ %S+ ([^\n]*)") do
  if tonumber(from) < moment and moment <= tonumber(ends) then
    return { { tonumber(slot), tonumber(from), tonumber(ends), instance } }
  end
end
return {}
