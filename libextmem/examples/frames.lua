-- SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
local extmem = require "extmem"

for _ = 1, 7200 do
	local frame = {}	-- stands for a userdata that owns 205 KiB
	extmem.set_size(frame, 205 * 1024, "frame")
end
local stats = extmem.stats()
print(("peak %d MiB, %s"):format(math.floor(stats.peak_bytes / 2^20), stats.mode))
