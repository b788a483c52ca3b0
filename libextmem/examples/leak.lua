-- SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
-- A server with a leak. Each line of its input is a piece of Lua, as at a debug console.
local frame = require "frame"	-- the tests' binding: a userdata that owns a block from malloc()
_G.extmem = require "extmem"
_G.cache = {}

local function serve(request)
	local image = _G.extmem.set_size(frame.new(205 * 1024), 205 * 1024, "image")
	_G.extmem.set_size(frame.new(64 * 1024), 64 * 1024, "reply")
	if request % 5 == 0 then
		_G.cache[#_G.cache + 1] = { image = image }
	end
end

for request = 1, 2060 do
	serve(request)
end
io.stdout:setvbuf("line")
print("serving")
for line in io.lines() do
	assert(load(line))()
end
