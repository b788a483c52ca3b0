-- SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
local extmem = require "extmem"

local last

function _G.on_frame(frame)
	assert(extmem.get_size(frame) == 0, "a frame is not charged while it is lent")
	last = frame
end

function _G.on_end()
	extmem.sleep(0.05)
	local stats = extmem.stats()
	print(("last frame %d bytes, peak %d MiB, %d collections"):format(
		extmem.get_size(last), stats.peak_bytes >> 20, stats.collections))
end
