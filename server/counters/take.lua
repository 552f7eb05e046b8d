-- Takes from `least` to `most` numbers of the counter that the caller knows by `created`.
-- luacheck: read globals OWN_ARGS LIMIT load save skip_past describe
local counter, created = load(ARGV[OWN_ARGS]), tonumber(ARGV[OWN_ARGS + 1])
local least, most = tonumber(ARGV[OWN_ARGS + 2]), tonumber(ARGV[OWN_ARGS + 3])
local highest_seen = tonumber(ARGV[OWN_ARGS + 4])
if not counter or counter.forgotten then
  return { counter and "forgotten" or "missing" }
elseif counter.created ~= created then
  return { "replaced" }
end

skip_past(counter, highest_seen)
local first, step = counter.state.next, counter.step
local room = LIMIT - first
local count = room < 0 and 0 or math.min(most, (room - math.fmod(room, step)) / step + 1)
if count < least then
  return { "exhausted" }
end
skip_past(counter, first + (count - 1) * step)
save(counter)
return { "ok", describe(counter, first, count) }
