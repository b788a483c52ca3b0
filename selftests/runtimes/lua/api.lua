-- SPDX-License-Identifier: GPL-2.0-only
local extmem = require "extmem"
local frame = require "frame"
local test, main = dofile("selftests/runtimes/lua/cases.lua")()

local MIB = 2^20
local BOUND = 32 * MIB

local function raises(pattern, ...)
	local ok, message = pcall(...)
	assert(not ok and message:find(pattern), message)
end

local function stream(frames)
	for _ = 1, frames or 2000 do
		extmem.set_size(frame.new(), frame.SIZE)
	end
end

local function peak()
	return select(2, frame.live())
end

function test.a_size_is_set_replaced_and_cleared()
	local t, u = {}, io.stdout
	assert(extmem.set_size(t, 100, "thing") == t)
	extmem.set_size(u, 7.0)
	extmem.set_size(t, 50)
	local stats = extmem.stats()
	assert(extmem.get_size(t) == 50 and stats.bytes == 57 and stats.objects == 2)
	assert(stats.types.thing.bytes == 50 and stats.mode and stats.why ~= "")
	extmem.set_size(t, 0)
	assert(extmem.get_size(t) == 0 and extmem.get_size({}) == 0 and extmem.stats().bytes == 7)
end

function test.a_size_ends_with_its_object()
	local held = { extmem.set_size(frame.new(), frame.SIZE) }
	collectgarbage()
	assert(extmem.stats().types.frame.objects == #held)
	held[1] = nil
	collectgarbage()
	collectgarbage()
	assert(extmem.stats().bytes == 0)
end

-- Those that are dropped leave their addresses to later ones, some of them before the sweep.
function test.each_of_many_objects_has_its_own_size()
	local kept, total = {}, 0
	for i = 1, 60000 do
		local object = {}
		assert(extmem.get_size(object) == 0)
		extmem.set_size(object, i % 100 + 1)
		if i % 3 == 0 then
			kept[i], total = object, total + i % 100 + 1
		end
	end
	collectgarbage()
	collectgarbage()
	for i, object in pairs(kept) do
		assert(extmem.get_size(object) == i % 100 + 1)
	end
	assert(extmem.stats().bytes == total)
end

function test.a_wrong_argument_is_named_and_changes_nothing()
	local t = extmem.set_size({}, 5)
	raises("#1 .*got string", extmem.set_size, "text", 1)
	raises("#1 .*got nil", extmem.get_size, nil)
	raises("#2 .*negative", extmem.set_size, t, -1)
	raises("#2 .*whole number", extmem.set_size, t, 1.5)
	raises("#2 .*whole number", extmem.set_size, t, 0 / 0)
	raises("#2 .*64 TiB", extmem.set_size, t, 2^63)
	raises("#2 .*number expected", extmem.set_size, t)
	raises("#3 .*string expected", extmem.set_size, t, 1, 2)
	raises("#3 .*31 bytes", extmem.set_size, t, 1, ("x"):rep(32))
	raises("#3 .*zero byte", extmem.set_size, t, 1, "a\0b")
	assert(extmem.get_size(t) == 5 and extmem.stats().objects == 1)
end

function test.it_collects_inside_coroutines()
	coroutine.wrap(function()
		coroutine.wrap(stream)()
	end)()
	assert(peak() < BOUND and extmem.stats().collections > 0, peak())
end

function test.a_binding_charges_the_same_heap()
	local kept = frame.charged()
	assert(extmem.get_size(kept) == frame.SIZE)
	for _ = 1, 2000 do
		frame.charged()
	end
	assert(peak() < BOUND and extmem.stats().collections > 0, peak())
	collectgarbage()
	extmem.set_size(kept, 9)
	assert(extmem.stats().bytes == 9)
	frame.close(kept)
end

function test.a_finalizer_may_set_sizes()
	local function finalize()
		extmem.set_size({}, 5 * MIB)
		extmem.poll()
	end
	for _ = 1, 200 do
		if newproxy then
			getmetatable(extmem.set_size(newproxy(true), MIB)).__gc = finalize
		else
			extmem.set_size(setmetatable({}, { __gc = finalize }), MIB)
		end
	end
	assert(extmem.stats().collections > 0 and extmem.stats().violations == 0)
end

function test.a_finalizer_is_no_safe_point()
	local ran
	local function finalize()
		local before = extmem.stats().collections
		extmem.set_size(io.stdout, 1024 * MIB)
		ran = extmem.poll() or extmem.stats().collections > before
	end
	local function drop()
		if newproxy then
			getmetatable(newproxy(true)).__gc = finalize
		else
			setmetatable({}, { __gc = finalize })
		end
	end
	drop()
	collectgarbage()
	assert(ran == false and extmem.poll())
end

function test.a_stopped_collector_is_left_alone()
	collectgarbage("stop")
	stream(100)
	extmem.holders()
	for _ = 1, 100000 do
		assert({})
	end
	assert(frame.live() == 100 * frame.SIZE)
	assert(_VERSION == "Lua 5.1" and not jit or not collectgarbage("isrunning"))
	collectgarbage("restart")
	stream()
	assert(peak() < 2 * BOUND, peak())
end

function test.collectgarbage_answers_as_ever()
	assert(collectgarbage("count") > 0 and collectgarbage() == 0)
	collectgarbage("setpause", 148)
	assert(collectgarbage("setpause", 200) == 148)
	raises("bad argument #1 to 'collectgarbage' %(invalid option 'x'%)", function()
		collectgarbage("x")
	end)
end

function test.reserve_answers()
	assert(extmem.reserve(MIB))
	assert(select(2, extmem.reserve(2^46)) == "not enough room")
end

if jit then
	function test.compiled_loops_over_cdata_hold_the_bound()
		local ffi = require "ffi"
		local live, most = 0, 0
		ffi.cdef "void *malloc(size_t); void free(void *);"
		local function free(block)
			ffi.C.free(block)
			live = live - 1
		end
		assert(jit.status())
		for _ = 1, 7200 do
			extmem.set_size(ffi.gc(ffi.C.malloc(frame.SIZE), free), frame.SIZE)
			live = live + 1
			most = math.max(most, live)
		end
		assert(most * frame.SIZE < BOUND, most)
	end
else
	function test.moderate_requests_are_served_in_slices_in_incremental_mode()
		pcall(collectgarbage, "incremental")
		local objects = {}
		for i = 1, 500000 do
			objects[i] = {}
		end
		collectgarbage()
		stream()
		assert(extmem.stats().slices > 1 and #objects > 0)
		assert(_VERSION ~= "Lua 5.4" or collectgarbage("incremental") == "incremental")
	end
end

if _VERSION == "Lua 5.4" or _VERSION == "Lua 5.2" then
	function test.old_objects_are_collected_in_generational_mode()
		collectgarbage("generational")
		local held = {}
		for i = 1, 4000 do
			held[i % 200] = extmem.set_size(frame.new(), frame.SIZE)
		end
		-- The pacing rule's bound on garbage, above the 200 that are held.
		assert(peak() < 160 * MIB + 200 * frame.SIZE and held[1], peak())
		assert(_VERSION ~= "Lua 5.4" or collectgarbage("generational") == "generational")
	end
end

main()
