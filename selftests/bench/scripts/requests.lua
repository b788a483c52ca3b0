-- SPDX-License-Identifier: GPL-2.0-only
-- usage: requests.lua sliced|whole REQUESTS
--
-- A request loop beside a 100 MB heap, in incremental mode. Each request makes a frame
-- and a small reply. "whole" collects in one piece, as often as extmem does.
local frame = require "frame"
local extmem = arg[1] == "sliced" and require "extmem"

local WHOLE_EVERY = 80 * 1024 * 1024 // frame.SIZE

collectgarbage("incremental")
local sessions = {}
while collectgarbage("count") < 1e8 / 1024 do
	local group = {}
	for i = 1, 1000 do
		group[i] = {}
	end
	sessions[#sessions + 1] = group
end
collectgarbage()

local times = {}
local function serve()
	for request = 1, tonumber(arg[2]) do
		local began = os.clock()
		local picture, reply = frame.new(), {}
		for line = 1, 20 do
			reply[line] = ("%d:%d"):format(request, line)
		end
		sessions.last = table.concat(reply)
		if extmem then
			extmem.set_size(picture, frame.SIZE)
		elseif request % WHOLE_EVERY == 0 then
			collectgarbage()
		end
		times[request] = (os.clock() - began) * 1000
	end
end

-- callgrind tells the loop from the set-up by this first use of a coroutine.
coroutine.wrap(serve)()
table.sort(times)
print(('{"p99": %f, "longest": %f}'):format(times[#times * 99 // 100], times[#times]))
return sessions
