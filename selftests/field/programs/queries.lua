-- SPDX-License-Identifier: GPL-2.0-only
-- LuaSQL fills an SQLite database of 4 MB for each report, and nobody closes it.
local sqlite = require("luasql.sqlite3").sqlite3()

require("meter")(250, 8, function()
	assert(sqlite:connect(":memory:"):execute("CREATE TABLE files AS SELECT zeroblob(4e6) AS data"))
end)
