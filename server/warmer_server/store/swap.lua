-- Replaces a record if nobody else has, and runs the commands that go with it, all or nothing.
--
-- KEYS: the record; the keys that must exist; then one key for each command.
-- ARGV: the SHA-1 of the record as last read, or "" if there was none; the new record, or "" to
--       delete it; how many keys must exist; then for each command its name, how many arguments
--       follow its key, and those arguments.

local current = redis.call("GET", KEYS[1])
if (current and redis.sha1hex(current) or "") ~= ARGV[1] then
  return 0
end

local required = tonumber(ARGV[3])
for key = 2, 1 + required do
  if redis.call("EXISTS", KEYS[key]) == 0 then
    return 0
  end
end

-- A full or read-only Redis refuses a script's first write and no other, so none is left half done.
if ARGV[2] == "" then
  redis.call("UNLINK", KEYS[1])
else
  redis.call("SET", KEYS[1], ARGV[2])
end

local at = 4
for key = 2 + required, #KEYS do
  local last = at + 1 + tonumber(ARGV[at + 1])
  redis.call(ARGV[at], KEYS[key], unpack(ARGV, at + 2, last))
  at = last + 1
end
return 1
