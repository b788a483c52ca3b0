-- SPDX-License-Identifier: GPL-2.0-only
local extmem = require "extmem"
local test, main = dofile("selftests/runtimes/lua/cases.lua")()

local find = extmem.find_references

local function keys(references)
	local list = {}
	for key in pairs(references) do
		list[#list + 1] = key
	end
	table.sort(list)
	return table.concat(list, ", ")
end

function test.a_field_is_found_under_its_name_and_nothing_else_shows()
	local o = { x = { y = { z = extmem.set_size({}, 1) } } }
	local found = find(o.x.y.z)
	assert(keys(found) == "edge: z", keys(found))
	assert(#found["edge: z"] == 1 and found["edge: z"][1] == o.x.y)
	assert(find(o)["edge: local o"][1] == false)
	assert(find(string.rep)["edge: rep"][1] == string)
end

function test.upvalues_metatables_and_weak_edges_have_labels()
	local thing = {}
	local function holder()
		return thing
	end
	local object, weak = setmetatable({}, thing), setmetatable({ thing }, { __mode = "v" })
	local found = find(thing)
	assert(found["edge: upvalue thing"][1] == holder)
	assert(found["edge: metatable"][1] == object)
	assert(found["edge: [1] (weak)"][1] == weak, keys(found))
end

function test.rooted_leaves_out_what_only_the_thing_keeps_alive()
	local thing = {}
	thing.child = { parent = thing }
	assert(find(thing)["edge: parent"][1] == thing.child)
	assert(not find(thing, { rooted = true })["edge: parent"])
end

function test.a_chain_of_a_million_is_fine()
	local last = {}
	local head = last
	for _ = 1, 1000000 do
		head = { next = head }
	end
	assert(#find(last)["edge: next"] == 1 and head)
end

function test.holders_group_by_path()
	_G.cache = { ['odd "name"\n\255'] = extmem.set_size({}, 7) }
	for i = 1, 412 do
		_G.cache[i] = { image = extmem.set_size({}, 1000) }
	end
	local holders = extmem.holders()
	assert(holders[1].path == "_G.cache[*].image", holders[1].path)
	assert(holders[1].objects == 412 and holders[1].bytes == 412000)
	assert(extmem.get_size(holders[1].example) == 1000)
	assert(not holders[2].path:find("[\n\255]"))
end

main()
