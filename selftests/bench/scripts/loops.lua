-- SPDX-License-Identifier: GPL-2.0-only
-- usage: loops.lua bare|sized|kept|work TURNS. Prints the CPU time of one turn.
local how, turns = arg[1], tonumber(arg[2])
local set_size = (how == "sized" or how == "kept") and require("extmem").set_size

local kept = {}
local clock = os.clock()
for i = 1, turns do
	local object = {}
	if how == "sized" then
		set_size(object, 1024)
	elseif how == "kept" then
		kept[i] = set_size(object, 1)
	elseif how == "work" then
		kept[i % 1000] = { object, tostring(i) }
	end
end
print(('{"ns": %f}'):format((os.clock() - clock) / turns * 1e9))
return kept
