// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * usage: camera SCRIPT
 *
 * A native thread lends frames to the script's on_frame(), under a GLib main loop. The
 * camera may want a frame back, so its wrapper is charged only once it is the sole owner.
 */
#include <err.h>

#include <extmem/cairo.h>
#include <extmem/lua.h>
#include <glib-unix.h>
#include <lauxlib.h>
#include <lualib.h>

#define FRAMES	1000

struct wrapper {
	cairo_surface_t *surface;
	struct extmem_lua_charge charge;
};

static lua_State *L;
static struct extmem_lua_type type;
static GAsyncQueue *returned;

static int wrapper_gc(lua_State *state)
{
	struct wrapper *wrapper = lua_touserdata(state, 1);

	extmem_lua_release(&wrapper->charge);
	cairo_surface_destroy(wrapper->surface);
	return 0;
}

static void call(int arguments)
{
	if (lua_pcall(L, arguments, 0, 0))
		errx(1, "%s", lua_tostring(L, -1));
}

static gboolean deliver(void *surface)
{
	struct wrapper *wrapper;

	lua_getglobal(L, "on_frame");
	wrapper = lua_newuserdata(L, sizeof(*wrapper));
	*wrapper = (struct wrapper){ .surface = cairo_surface_reference(surface) };
	luaL_setmetatable(L, "frame");
	extmem_lua_track(&wrapper->charge, &type, surface);
	call(1);

	cairo_surface_destroy(surface);
	g_async_queue_push(returned, surface);
	return G_SOURCE_REMOVE;
}

static gboolean quit(void *loop)
{
	g_main_loop_quit(loop);
	return G_SOURCE_REMOVE;
}

/* At idle priority, so that the heap's descriptor is served between two frames. */
static void *camera(void *loop)
{
	for (int i = 0; i < FRAMES; i++) {
		g_idle_add(deliver, cairo_image_surface_create(CAIRO_FORMAT_ARGB32, 256, 205));
		g_async_queue_pop(returned);
	}
	g_idle_add(quit, loop);
	return NULL;
}

static gboolean dispatch(int fd, GIOCondition condition, void *unused)
{
	extmem_lua_dispatch(L, &type);
	return G_SOURCE_CONTINUE;
}

int main(int argc, char **argv)
{
	g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, FALSE);
	GThread *thread;

	L = luaL_newstate();
	luaL_openlibs(L);
	if (argc != 2 || luaL_dofile(L, argv[1]))
		errx(1, "%s", argc == 2 ? lua_tostring(L, -1) : "which script?");

	extmem_lua_type(L, "frame", extmem_cairo_surface(), &type);
	luaL_newmetatable(L, "frame");
	lua_pushcfunction(L, wrapper_gc);
	lua_setfield(L, -2, "__gc");
	extmem_lua_embed(L, &type, offsetof(struct wrapper, charge));
	if (extmem_lua_fd(&type) >= 0)
		g_unix_fd_add(extmem_lua_fd(&type), G_IO_IN, dispatch, NULL);

	returned = g_async_queue_new();
	thread = g_thread_new("camera", camera, loop);
	g_main_loop_run(loop);
	g_thread_join(thread);
	lua_getglobal(L, "on_end");
	call(0);
	lua_close(L);
	return 0;
}
