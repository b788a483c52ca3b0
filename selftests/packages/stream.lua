-- SPDX-License-Identifier: GPL-2.0-only
-- usage: stream.lua charged|uncharged
-- Make 7,200 frames beside a heap of small objects. Print the most MiB that
-- they held at once and, if they were charged, the library's mode.

local frame = require("frame")
local extmem = arg[1] == "charged" and require("extmem")

local live = {}
for i = 1, 5000 do
	live[i] = { i }
end

for _ = 1, 7200 do
	local pixels = frame.new()
	if extmem then
		extmem.set_size(pixels, frame.SIZE)
	end
end

local _, peak = frame.live()
print(math.floor(peak / 2 ^ 20) .. " " .. (extmem and extmem.stats().mode or "none"))
return live
