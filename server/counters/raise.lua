-- Puts a floor under the current period's numbers. Daemons read it, and drop what they have cached.
-- luacheck: read globals OWN_ARGS load save skip_past describe
local counter, floor = load(ARGV[OWN_ARGS]), tonumber(ARGV[OWN_ARGS + 1])
if not counter or counter.forgotten then
  return { counter and "forgotten" or "missing" }
end
skip_past(counter, floor)
counter.state.floor = math.max(counter.state.floor, floor)
save(counter)
return { "ok", describe(counter) }
