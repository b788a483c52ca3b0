-- SPDX-License-Identifier: GPL-2.0-only
-- As meter.py.
local function kib(key)
	local status = assert(io.open("/proc/self/status"))
	local text = status:read("*a")
	status:close()
	return tonumber(text:match(key .. ":%s+(%d+)"))
end

return function(count, every, item)
	local heap = {}
	for n = 1, os.getenv("BIG_HEAP") and 1000000 or 0 do
		heap[n] = { n }
	end
	local peak = assert(io.open("/proc/self/clear_refs", "w"))
	peak:write("5")
	peak:close()
	local rss, cpu, forced = kib("VmRSS"), os.clock(), os.getenv("FORCE_GC")
	for i = 1, count * tonumber(os.getenv("TIMES") or 1) do
		item(i)
		if forced and i % every == 0 then
			collectgarbage()
		end
	end
	print(('{"excess": %.0f, "cpu": %f}'):format((kib("VmHWM") - rss) / 1024, os.clock() - cpu))
	return heap
end
