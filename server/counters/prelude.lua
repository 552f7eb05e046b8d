-- Opens each named counter's script. KEYS[1] is one hash without a TTL, with two fields a counter:
--   def:NAME    "CREATED START STEP RESTART UNCACHED TEMPLATE"; CREATED tells it from a namesake
--   state:NAME  "PERIOD NEXT FLOOR", for each of the latest periods, newest first
-- A script answers {"ok", counter...} or {reason}. A counter is
-- {name, created, start, step, restart, uncached, template, next, floor, first, count}, where the
-- last two are the numbers that this call took.
-- luacheck: ignore 211/OWN_ARGS 211/load 211/save 211/skip_past 211/describe
local LIMIT = 2 ^ 53 - 1 -- Lua's numbers are doubles
local KEPT_PERIODS = 4

local hash = KEYS[1]
local periods = { never = ARGV[1], daily = ARGV[2], monthly = ARGV[3], yearly = ARGV[4] }
local OWN_ARGS = 5

-- Returns nothing if there is no such counter.
local function load(name)
  local stored = redis.call("HMGET", hash, "def:" .. name, "state:" .. name)
  local created, start, step, restart, uncached, template =
    (stored[1] or ""):match("^(%d+) (%d+) (%d+) (%a+) (%d) (.*)$")
  if not created or not stored[2] then
    return nil
  end
  local counter = {
    name = name, created = tonumber(created), start = tonumber(start), step = tonumber(step),
    restart = restart, uncached = tonumber(uncached), template = template, states = {},
  }
  local current = tonumber(periods[restart])
  for period, next, floor in stored[2]:gmatch("(%d+) (%d+) (%-?%d+)") do
    local state = { period = tonumber(period), next = tonumber(next), floor = tonumber(floor) }
    counter.states[#counter.states + 1] = state
    if state.period == current then
      counter.state = state
    end
  end
  if not counter.state then
    -- A period older than all that are kept may have been counted in, so it cannot start again.
    counter.forgotten = #counter.states >= KEPT_PERIODS
      and current < counter.states[KEPT_PERIODS].period
    counter.state = { period = current, next = counter.start, floor = -1 }
    counter.states[#counter.states + 1] = counter.state
  end
  return counter
end

local function save(counter)
  table.sort(counter.states, function(a, b)
    return a.period > b.period
  end)
  local parts = {}
  for i = 1, math.min(#counter.states, KEPT_PERIODS) do
    local state = counter.states[i]
    parts[i] = string.format("%.0f %.0f %.0f", state.period, state.next, state.floor)
  end
  redis.call("HSET", hash, "state:" .. counter.name, table.concat(parts, " "))
end

-- Moves the current period's next number above `floor`, keeping to the step.
local function skip_past(counter, floor)
  local state = counter.state
  if state.next <= floor then
    local above = floor - math.fmod(floor - state.next, counter.step) + counter.step
    state.next = math.min(above, LIMIT + 1)
  end
end

local function describe(c, first, count)
  return {
    c.name, c.created, c.start, c.step, c.restart, c.uncached, c.template,
    c.state.next, c.state.floor, first or 0, count or 0,
  }
end
