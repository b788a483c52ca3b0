-- SPDX-License-Identifier: GPL-2.0-only
-- A program that does little but allocate and free: it builds and drops binary trees.
local function tree(depth)
	return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) }
end

local kept = tree(12)
for _ = 1, 100 do
	tree(10)
end
return kept
