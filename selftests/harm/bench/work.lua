-- SPDX-License-Identifier: GPL-2.0-only
-- usage: work.lua ordinary|malloc ROUNDS. Neither kind of work leaves native garbage.
local kinds = {}

local file = assert(io.open(arg[0]))
local text = file:read("*a"):rep(100)
file:close()

-- Counts the words of a text, sorts them, and formats a report.
function kinds.ordinary()
	local counts, words = {}, {}
	for line in text:gmatch("[^\n]+") do
		for word in line:lower():gmatch("%a+") do
			counts[word] = (counts[word] or 0) + 1
		end
	end
	for word, count in pairs(counts) do
		words[#words + 1] = ("%6d %s"):format(count, word)
	end
	table.sort(words)
	return table.concat(words, "\n")
end

-- In Lua 5.4 each table is two calls of malloc(). LuaJIT has an allocator of its own.
function kinds.malloc()
	local function tree(depth)
		return depth == 0 and { 0 } or { tree(depth - 1), tree(depth - 1) }
	end
	return tree(14)
end

for _ = 1, tonumber(arg[2]) do
	kinds[arg[1]]()
end
