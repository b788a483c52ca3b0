-- SPDX-License-Identifier: GPL-2.0-only
-- usage: lua5.4 frames.lua [extmem]
--
-- Make 7,200 frames and keep none. Each is 205 KiB of native memory behind a
-- wrapper of a few dozen bytes, which is all that Lua's collector sees of it.
local frame = require "frame"
local extmem = arg[1] and require "extmem"

local FRAMES = 7200

local function read(path)
	local file <close> = assert(io.open(path))
	return file:read("a")
end

local function show_progress(made)
	local mib = read("/proc/self/status"):match("VmRSS:%s*(%d+)") // 1024
	print(("  frame %4d  %3d MiB  %s"):format(made, mib, ("#"):rep(mib // 5 + 1)))
end

-- An object that is garbage from birth, and counts the cycles that find it.
local cycles = 0
local function count_cycles()
	setmetatable({}, { __gc = function()
		cycles = cycles + 1
		print("collections " .. cycles)
		count_cycles()
	end })
end

local scene = {}
for i = 1, 10000 do
	scene[i] = { x = i, y = i }
end
collectgarbage()
io.stdout:setvbuf("line")
print("collections 0")
count_cycles()

for made = 1, FRAMES do
	local picture = frame.new()
	if extmem then
		extmem.set_size(picture, frame.SIZE, "frame")
	end
	scene[made].x = made

	if made % (extmem and 900 or 200) == 0 then
		show_progress(made)
	end
	if extmem and made == FRAMES // 2 then
		os.execute("cd /proc/extmem && for f in summary types domains; do " ..
			"echo; echo \"  /proc/extmem/$f\"; sed 's/^/    /' $f; done; echo")
	end
end
return scene
