// SPDX-License-Identifier: GPL-2.0-only
/*
 * A frame is a small userdata that owns a block from malloc(), with every page
 * written. frame.new([bytes]) reports nothing, and does not load extmem;
 * frame.charged([bytes]) charges through the header for bindings.
 */
#include <stdatomic.h>
#include <stdlib.h>
#include <extmem/lua.h>
#include <lauxlib.h>

#define FRAME_BYTES	(205 * 1024)
#define PAGE_BYTES	4096

struct frame {
	char *pixels;
	size_t bytes;
	struct extmem_lua_charge charge;
};

static atomic_size_t live_bytes, peak_bytes;

static int frame_new(lua_State *L)
{
	lua_Integer bytes = luaL_optinteger(L, 1, FRAME_BYTES);
	struct frame *frame;
	size_t live;

	if (bytes <= 0)
		return luaL_argerror(L, 1, "size is not positive");
	frame = lua_newuserdata(L, sizeof(*frame));
	*frame = (struct frame){ 0 };
	luaL_getmetatable(L, "frame");
	lua_setmetatable(L, -2);

	frame->pixels = malloc(bytes);
	if (!frame->pixels)
		return luaL_error(L, "no memory for a frame");
	frame->bytes = bytes;
	for (lua_Integer i = 0; i < bytes; i += PAGE_BYTES)
		frame->pixels[i] = 1;

	live = atomic_fetch_add(&live_bytes, bytes) + bytes;
	if (live > peak_bytes)
		peak_bytes = live;
	return 1;
}

static int frame_charged(lua_State *L)
{
	struct extmem_lua_type *type = lua_touserdata(L, lua_upvalueindex(1));
	struct frame *frame;

	if (!extmem_lua_active(type)) {
		extmem_lua_type(L, "frame", NULL, type);
		luaL_getmetatable(L, "frame");
		extmem_lua_embed(L, type, offsetof(struct frame, charge));
		lua_pop(L, 1);
	}
	frame_new(L);
	frame = lua_touserdata(L, -1);
	extmem_lua_set(L, &frame->charge, type, frame->bytes);
	return 1;
}

static int frame_close(lua_State *L)
{
	struct frame *frame = luaL_checkudata(L, 1, "frame");

	extmem_lua_release(&frame->charge);
	free(frame->pixels);
	live_bytes -= frame->bytes;
	*frame = (struct frame){ 0 };
	return 0;
}

/* frame.live() gives the bytes not yet freed, and the most that there have been. */
static int frame_live(lua_State *L)
{
	lua_pushinteger(L, (lua_Integer)live_bytes);
	lua_pushinteger(L, (lua_Integer)peak_bytes);
	return 2;
}

int luaopen_frame(lua_State *L)
{
	static const luaL_Reg functions[] = {
		{ "new", frame_new },
		{ "close", frame_close },
		{ "live", frame_live },
		{ NULL, NULL },
	};

	luaL_newmetatable(L, "frame");
	lua_pushcfunction(L, frame_close);
	lua_setfield(L, -2, "__gc");
	/* Before 5.3, Lua does not set this itself. */
	lua_pushliteral(L, "frame");
	lua_setfield(L, -2, "__name");

	lua_newtable(L);
	for (const luaL_Reg *function = functions; function->name; function++) {
		lua_pushcfunction(L, function->func);
		lua_setfield(L, -2, function->name);
	}
	memset(lua_newuserdata(L, sizeof(struct extmem_lua_type)), 0,
	       sizeof(struct extmem_lua_type));
	lua_pushcclosure(L, frame_charged, 1);
	lua_setfield(L, -2, "charged");
	lua_pushinteger(L, FRAME_BYTES);
	lua_setfield(L, -2, "SIZE");
	return 1;
}
