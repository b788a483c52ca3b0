-- SPDX-License-Identifier: GPL-2.0-only
-- Returns a table for a file's cases, and the function that lists them or runs the one named.
local cases, names = {}, {}

local function main()
	if arg[1] then
		return cases[arg[1]]()
	end
	print(table.concat(names, "\n"))
end

return function()
	return setmetatable({}, { __newindex = function(_, name, case)
		cases[name] = case
		names[#names + 1] = name
	end }), main
end
