-- Reads the named counter, or all of them if there is no name.
-- luacheck: read globals OWN_ARGS hash load describe
if ARGV[OWN_ARGS] then
  local counter = load(ARGV[OWN_ARGS])
  return counter and { "ok", describe(counter) } or { "missing" }
end

local fields, reply = redis.call("HKEYS", hash), { "ok" }
table.sort(fields)
for _, field in ipairs(fields) do
  local counter = field:sub(1, 4) == "def:" and load(field:sub(5))
  if counter then
    reply[#reply + 1] = describe(counter)
  end
end
return reply
