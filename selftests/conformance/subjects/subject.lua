-- SPDX-License-Identifier: GPL-2.0-only
-- The subject of every Lua, and of LuaJIT. ../subject.py describes the commands.
local path = ("%s/native-%s.so"):format(os.getenv("SUBJECT_NATIVE"), _VERSION:match("%d%.%d"))
local native = assert(package.loadlib(path, "luaopen_native"))()
local commands = {}

-- Lua collects by itself when its heap has doubled, which is soon if the heap is empty.
_G.live = {}
for i = 1, 10000 do
	_G.live[i] = { i }
end

function commands.churn(count)
	for _ = 1, tonumber(count) do
		native.block()
	end
end

function commands.plant()
	_G.canary = native.block(true)
	collectgarbage()
	_G.canary = nil
end

function commands.stats(key)
	print("stats " .. tostring(require("extmem").stats()[key]))
	io.stdout:flush()
end

function commands.stop()
	collectgarbage("stop")
end

function commands.turn()
	require("extmem").sleep(0.01)
end

function commands.generational()
	if _VERSION == "Lua 5.4" or _VERSION == "Lua 5.2" then
		collectgarbage("generational")
	end
end

function commands.exit(status)
	os.exit(tonumber(status), true)
end

collectgarbage()
native.report("done")
for line in io.lines() do
	local verb, word = line:match("(%S+) ?(.*)")
	if commands[verb] then
		commands[verb](word)
	else
		native.obey(line)
	end
	native.report("done")
end
