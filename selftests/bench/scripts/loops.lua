-- SPDX-License-Identifier: GPL-2.0-only
-- usage: loops.lua bare|sized|work. Prints the CPU time of one turn.
local set_size = arg[1] == "sized" and require("extmem").set_size
local turns = 1000000

local kept = {}
local clock = os.clock()
for i = 1, turns do
	local object = {}
	if set_size then
		set_size(object, 1024)
	elseif arg[1] == "work" then
		kept[i % 1000] = { object, tostring(i) }
	end
end
print(('{"ns": %f}'):format((os.clock() - clock) / turns * 1e9))
return kept
