-- SPDX-License-Identifier: GPL-2.0-only
-- usage: lua5.4 worker.lua MIB
--
-- A worker for extmem-load --exec that makes MIB of frames and keeps none.
local extmem = require "extmem"
local frame = require "frame"

local frames = tonumber(arg[1]) * 2^20 // frame.SIZE

-- A program's own objects, which make its collections rare and costly.
local objects = {}
for i = 1, 20000 do
	objects[i] = { i }
end

print("ready")
io.stdout:flush()
io.read()

for _ = 1, frames do
	extmem.set_size(frame.new(), frame.SIZE, "frame")
end

local stats = extmem.stats()
print(("made %d\ncollections %d\ncollect_ns %d"):format(frames * frame.SIZE, stats.collections, stats.collect_ns))
assert(#objects > 0)
