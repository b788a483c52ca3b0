-- SPDX-License-Identifier: GPL-2.0-only
-- lgi wraps each GdkPixbuf of 6 MB in a few bytes of Lua.
local GdkPixbuf = require("lgi").GdkPixbuf

require("meter")(200, 4, function(i)
	GdkPixbuf.Pixbuf.new("RGB", true, 8, 1500, 1000):fill(i)
end)
