-- Compares the namespace with the layout ARGV[1] and the time zone ARGV[2], and writes nothing.
-- Answers as prelude.lua does if they differ, and otherwise {"agrees"} or {"new"}.
local stored
for i, name in ipairs({ "layout", "timezone" }) do
  stored = redis.call("HGET", KEYS[1], name)
  if stored and stored ~= ARGV[i] then
    return { "differs", 0, name, stored, ARGV[i] }
  end
end
return { stored and "agrees" or "new" }
