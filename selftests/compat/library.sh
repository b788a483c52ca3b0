#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Programs and bindings that were built on 0.1.0 work with today's library and adapters.
. selftests/compat/common.sh

# lua_binding_charges INTERPRETER VERSION
lua_binding_charges()
{
	"$1" -e "local extmem = require 'extmem'
		local frame = assert(package.loadlib('$released/lua/$2/frame.so', 'luaopen_frame'))()
		assert(extmem.get_size(frame.charged(1000)) == 1000)
		for _ = 1, 2000 do frame.charged() end
		assert(select(2, frame.live()) < 32 * 2^20)"
}

a_node_binding_charges()
{
	node -e "const assert = require('assert'), extmem = require('extmem');
		const frame = require('$released/selftests/runtimes/node/frame.node');
		assert.equal(extmem.getSize(frame.extmem(1000)), 1000);
		(async () => {
			for (let i = 0; i < 2000; i++) {
				frame.extmem();
				await new Promise(setImmediate);
				assert(frame.live() < 300);
			}
		})();"
}

a_python_binding_charges()
{
	PYTHONPATH=$released/selftests/runtimes/python:$PYTHONPATH /usr/bin/python3 -c 'if True:
		import binding, extmem
		class Wrapper: pass
		wrapper = Wrapper()
		binding.charge(wrapper, 1000)
		assert extmem.get_size(wrapper) == 1000
		del wrapper
		assert extmem.stats()["bytes"] == 0'
}

the_released_tool_draws_a_new_recording()
{
	extmemctl record -o "$tmp/r.jsonl" -- sleep 0.3
	assert_status 0 "$released/bin/extmemctl" report -o - "$tmp/r.jsonl"
	assert_match "$out" 'peak RSS<td>[0-9.]+ [KM]iB'
}

tap_case 'the client passes with the released library' client_passes "$released/lib"
tap_case "the client passes with today's library" client_passes "$EXTMEM_BUILD/lib"
tap_case 'a Lua 5.4 binding charges' lua_binding_charges lua5.4 5.4
tap_case 'a LuaJIT binding charges' lua_binding_charges luajit 5.1
tap_run a_node_binding_charges a_python_binding_charges the_released_tool_reads_a_new_heap \
	the_released_tool_draws_a_new_recording
