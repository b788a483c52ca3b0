-- SPDX-License-Identifier: GPL-2.0-only
-- Makes garbage under a line hook of its own, and reports what the hook saw.
local frame = require "frame"

_G.live = {}
for i = 1, 10000 do
	_G.live[i] = { i }
end
collectgarbage()

local function make()
	frame.new(2 * 2^20)
end

local line, seen = debug.getinfo(make).linedefined + 1, 0
local function hook(_, number)
	seen = seen + (number == line and 1 or 0)
end

if jit then
	jit.off()
end
debug.sethook(hook, "l")
for _ = 1, 300 do
	make()
end
local kept = debug.gethook() == hook
debug.sethook()
print(('{"peak": %d, "seen": %d, "kept": %s}'):format(select(2, frame.live()) / 2^20, seen, tostring(kept)))
