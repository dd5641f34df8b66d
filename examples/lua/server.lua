-- A small nREPL server for Lua 5.4, on LuaSocket. It has one thread, so evals take turns, and a
-- debug hook answers other requests while one runs. All sessions share the globals.

local socket = require("socket")

---@alias Message table<string, any>
---@class Session
---@field input string[] What has been typed, and not yet read.
---@class Request
---@field message Message
---@field client table
---@field session Session
---@field interrupted? boolean

local OPS = "clone close completions describe eval interrupt load-file lookup ls-sessions stdin"
local LIST, INCOMPLETE, INTERRUPT = {}, {}, {}

---Marks a table as a list, since an empty one would pass for a dict.
---@param items any[]
---@return any[]
local function list(items)
  return setmetatable(items, LIST)
end

---@param value any
---@return string
local function encode(value)
  if type(value) == "number" then return ("i%de"):format(value) end
  if type(value) == "string" then return #value .. ":" .. value end
  local parts = {}
  if getmetatable(value) == LIST then
    for index, item in ipairs(value) do parts[index] = encode(item) end
    return "l" .. table.concat(parts) .. "e"
  end
  for key in pairs(value) do parts[#parts + 1] = key end
  table.sort(parts)
  for index, key in ipairs(parts) do parts[index] = encode(key) .. encode(value[key]) end
  return "d" .. table.concat(parts) .. "e"
end

---Gives the value at `at`, and the place after it. Throws INCOMPLETE if more bytes are needed.
---@param bytes string
---@param at integer
---@return any, integer
local function decode(bytes, at)
  local first = bytes:sub(at, at)
  if first == "l" or first == "d" then
    local items, dict = {}, {}
    at = at + 1
    while bytes:sub(at, at) ~= "e" do items[#items + 1], at = decode(bytes, at) end
    if first == "l" then return list(items), at + 1 end
    for index = 1, #items, 2 do dict[items[index]] = items[index + 1] end
    return dict, at + 1
  end
  local number, after = bytes:match("^i(%-?%d+)e()", at)
  if number then return tonumber(number), after end
  local length, start = bytes:match("^(%d+):()", at)
  if length and start + length - 1 <= #bytes then return bytes:sub(start, start + length - 1), start + length end
  error((length or bytes:match("^i?%-?%d*$", at)) and INCOMPLETE or "not bencode")
end

local listener = assert(socket.bind("127.0.0.1", 0, 128))
local unread = {} ---@type table<table, string> By client.
local sessions = {} ---@type table<string, Session>
local waiting = {} ---@type Request[]
local running = nil ---@type Request?
local cloned = 0

---Every reply repeats the request's id and session.
---@param request Request
---@param fields Message
local function reply(request, fields)
  fields.id, fields.session = request.message.id, request.message.session
  request.client:settimeout(nil)
  request.client:send(encode(fields))
end

---@param request Request
---@param fields Message
---@param ... string Statuses besides `done`.
local function finish(request, fields, ...)
  fields.status = list({ "done", ... })
  reply(request, fields)
end

---@param name string
---@return Message
local function describe(name)
  local info = { name = name, doc = type(_G[name]) }
  local place = type(_G[name]) == "function" and debug.getinfo(_G[name], "S")
  if place and place.source:sub(1, 1) == "@" then info.file, info.line = place.source:sub(2), place.linedefined end
  return info
end

---@param message Message
---@param client table
local function answer(message, client)
  local op, session = message.op, message.session and sessions[message.session]
  local request = { message = message, client = client, session = session or { input = {} } }
  local is_running = running and running.session == session
  local found = list({})
  if message.session and not session then
    finish(request, {}, "error", "unknown-session")
  elseif op == "describe" then
    local ops = {}
    for name in OPS:gmatch("%S+") do ops[name] = {} end
    finish(request, { ops = ops, versions = { lua = { ["version-string"] = _VERSION } } })
  elseif op == "clone" then
    cloned = cloned + 1
    sessions["session-" .. cloned] = request.session == session and { input = {} } or request.session
    finish(request, { ["new-session"] = "session-" .. cloned })
  elseif op == "close" then
    sessions[message.session or ""] = nil
    if running and is_running then running.interrupted = true end
    finish(request, {}, "session-closed")
  elseif op == "ls-sessions" then
    for id in pairs(sessions) do found[#found + 1] = id end
    finish(request, { sessions = found })
  elseif op == "eval" and not message.code then
    finish(request, {}, "error", "no-code")
  elseif op == "eval" or op == "load-file" then
    waiting[#waiting + 1] = request
  elseif op == "interrupt" then
    if not (running and is_running) then return finish(request, {}, "session-idle") end
    local wanted = message["interrupt-id"] or running.message.id
    if wanted ~= running.message.id then return finish(request, {}, "error", "interrupt-id-mismatch") end
    running.interrupted = true
    finish(request, {})
  elseif op == "stdin" then
    table.insert(request.session.input, tostring(message.stdin))
    finish(request, {})
  elseif op == "completions" then
    local prefix = tostring(message.prefix or "")
    for name in pairs(_G) do
      if tostring(name):sub(1, #prefix) == prefix then found[#found + 1] = { candidate = name } end
    end
    finish(request, { completions = found })
  elseif op == "lookup" then
    if _G[message.sym] == nil then return finish(request, {}, "no-info") end
    finish(request, { info = describe(message.sym) })
  else
    finish(request, { op = op }, "error", "unknown-op")
  end
end

---Answers what has come, or queues it.
---@param timeout? number In seconds.
local function poll(timeout)
  local watched = { listener }
  for client in pairs(unread) do watched[#watched + 1] = client end
  for _, client in ipairs(socket.select(watched, nil, timeout)) do
    if client == listener then
      local new = listener:accept()
      if new then new:setoption("tcp-nodelay", true) unread[new] = "" end
    else
      client:settimeout(0)
      local bytes, problem, partial = client:receive(1 << 16)
      unread[client] = unread[client] .. (bytes or partial)
      -- One read may hold a part of a request, or several.
      local _, stop = pcall(function()
        while true do
          local message, after = decode(unread[client], 1)
          unread[client] = unread[client]:sub(after)
          answer(message, client)
        end
      end)
      if stop ~= INCOMPLETE or problem and problem ~= "timeout" then client:close() unread[client] = nil end
    end
  end
  if running and running.interrupted then error(INTERRUPT) end
end

---@param key string
---@return table
local function stream(key)
  return {
    flush = function() end,
    write = function(_, ...)
      local text = table.concat({ ... })
      -- The hook must not send a reply in the middle of this one.
      if running and text ~= "" then coroutine.wrap(reply)(running, { [key] = text }) end
    end,
  }
end

---@return string?
local function read_line()
  local request, line = assert(running), ""
  local input = request.session.input
  while true do
    if #input == 0 then reply(request, { status = list({ "need-input" }) }) end
    while #input == 0 do poll() end
    local text = table.remove(input, 1)
    if text == "" then return line ~= "" and line or nil end -- The end of input.
    local start, rest = text:match("^(.-)\n(.*)$")
    if rest and rest ~= "" then table.insert(input, 1, rest) end
    line = line .. (start or text)
    if start then return line end
  end
end

---@param request Request
local function evaluate(request)
  local message = request.message
  local code, path = message.code, message.file
  if message.op == "load-file" then code, path = message.file or "", message["file-path"] end
  local name = type(path) == "string" and "@" .. path or "=repl"
  local lines = ("\n"):rep((math.tointeger(message.line) or 1) - 1)
  local ok, result = pcall(function()
    local chunk = load(lines .. "return " .. code, name) or assert(load(lines .. code, name))
    debug.sethook(function() poll(0) end, "", 100000)
    return tostring((chunk()))
  end)
  debug.sethook()
  if result == INTERRUPT then return finish(request, {}, "interrupted") end
  if ok then
    reply(request, { value = result })
  else
    -- CIDER goes by the status, Calva by `ex`, and Conjure by `err`.
    reply(request, { err = tostring(result) .. "\n" })
    reply(request, { ex = type(result), status = list({ "eval-error" }) })
  end
  finish(request, {})
end

print(("nREPL server started on port %d on host 127.0.0.1"):format(select(2, listener:getsockname())))
io.flush()

local out = stream("out")
local replaced = {
  stdout = out,
  stderr = stream("err"),
  write = function(...) out:write(...) end,
  read = function() return coroutine.wrap(read_line)() end,
}
for name, value in pairs(replaced) do rawset(io, name, value) end
rawset(_G, "print", function(...)
  local words = table.pack(...)
  for index = 1, words.n do words[index] = tostring(words[index]) end
  out:write(table.concat(words, "\t"), "\n")
end)

while true do
  running = nil
  poll(#waiting > 0 and 0 or 0.1)
  running = table.remove(waiting, 1)
  if running then evaluate(running) end
end
