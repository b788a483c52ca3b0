-- SPDX-License-Identifier: GPL-2.0-only
-- usage: stream.lua uncharged|step|set_size|keep [incremental|generational] [big]
--
-- Makes 7,200 frames, and prints what that cost as JSON. "step" makes Lua's own
-- collector pay for each, and "keep" holds 1 GiB of them and reports nothing.
local frame = require "frame"

local options = {}
for _, word in ipairs(arg) do
	options[word] = true
end
local extmem = (options.set_size or package.loaded["extmem.watch"]) and require "extmem"

local function status(field)
	local file = assert(io.open("/proc/self/status"))
	local kib = file:read("*a"):match(field .. ":%s*(%d+)")
	file:close()
	return kib / 1024
end

if options.incremental or options.generational then
	collectgarbage(options.incremental and "incremental" or "generational")
end
local objects = {}
while options.big and collectgarbage("count") < 1e8 / 1024 do
	for _ = 1, 1000 do
		objects[#objects + 1] = {}
	end
end
collectgarbage()

local peak_reset = assert(io.open("/proc/self/clear_refs", "w"))
peak_reset:write("5")
peak_reset:close()
local rss, clock = status("VmRSS"), os.clock()
for _ = 1, options.keep and 5120 or 7200 do
	local wrapper = frame.new()
	if options.set_size then
		extmem.set_size(wrapper, frame.SIZE)
	elseif options.step then
		collectgarbage("step", frame.SIZE / 1024)
	elseif options.keep then
		objects[#objects + 1] = wrapper
	end
end

local stats = extmem and extmem.stats() or { collections = 0, full_collections = 0 }
print(('{"excess": %.1f, "cpu": %.1f, "collections": %d, "full_collections": %d}'):format(
	status("VmHWM") - rss, (os.clock() - clock) * 1000, stats.collections, stats.full_collections))
return objects
