/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/*
 * For native Lua bindings: charge the heap of the Lua module "extmem".
 *
 * A binding that uses this links nothing more, and still works where that
 * module is not installed: every call then does nothing.
 */
#ifndef EXTMEM_LUA_H
#define EXTMEM_LUA_H

#include <errno.h>
#include <string.h>
#include <extmem.h>

#ifdef __cplusplus
extern "C" {
#endif

#include <lua.h>

#define EXTMEM_LUA_KEY	"extmem.state"

/* What the module keeps in the registry. It grows only at its end. */
struct extmem_lua {
	/* private: */
	size_t size;
	const struct extmem_api *api;
	struct extmem_heap *heap;	/* NULL once the state is closing */
	void (*poll)(lua_State *L, struct extmem_lua *state);
	int (*dispatch)(lua_State *L, struct extmem_lua *state);
	int (*fd)(struct extmem_lua *state);
	void (*embed)(lua_State *L, struct extmem_lua *state, size_t offset);
};

/**
 * struct extmem_lua_type - a class of wrapper in one Lua state
 *
 * It may be copied, and lasts until lua_close().
 */
struct extmem_lua_type {
	/* private: */
	struct extmem_lua *state;
	struct extmem_type *type;
};

/**
 * struct extmem_lua_charge - the bytes attributed to one wrapper
 *
 * Embed it in the userdata, zeroed.
 */
struct extmem_lua_charge {
	/* private: */
	struct extmem_charge charge;
	const struct extmem_api *api;
};

static inline struct extmem_lua *extmem_lua_require(lua_State *L)
{
	struct extmem_lua *state;
	int top = lua_gettop(L);

	lua_getglobal(L, "require");
	lua_pushliteral(L, "extmem");
	if (lua_isfunction(L, -2) && lua_pcall(L, 1, 0, 0) &&
	    !(lua_isstring(L, -1) && strstr(lua_tostring(L, -1), "'extmem' not found")))
		lua_error(L);

	lua_getfield(L, LUA_REGISTRYINDEX, EXTMEM_LUA_KEY);
	state = (struct extmem_lua *)lua_touserdata(L, -1);
	lua_settop(L, top);
	return state;
}

static inline bool extmem_lua_active(const struct extmem_lua_type *type)
{
	return type->state && type->state->heap;
}

static inline const struct extmem_api *extmem_lua_bind(struct extmem_lua_charge *charge,
						       const struct extmem_lua_type *type)
{
	charge->api = type->state->api;
	return charge->api;
}

/**
 * extmem_lua_type() - load the module, and find or create a type
 * @L: the state. An error is raised if the module is there and fails to load.
 * @name: as for extmem_type().
 * @opts: as for extmem_type().
 * @type: receives the type; on failure, one with which every call does nothing.
 *
 * Return: as extmem_type(), or ``-ENOENT`` if the module is not installed.
 */
static inline int extmem_lua_type(lua_State *L, const char *name,
				  const struct extmem_type_opts *opts, struct extmem_lua_type *type)
{
	struct extmem_lua *state = extmem_lua_require(L);
	int err = -ENOENT;

	type->type = NULL;
	if (state && state->heap)
		err = state->api->type(state->heap, name, opts, &type->type);
	type->state = err ? NULL : state;
	return err;
}

/**
 * extmem_lua_embed() - say where a class of userdata keeps its charge
 * @L: the state, with the class's metatable on top of its stack, where it stays.
 * @type: any type of the state.
 * @offset: of the &struct extmem_lua_charge in each userdata with that metatable.
 *
 * ``get_size`` and ``holders`` then see the charge, and ``set_size`` replaces it.
 */
static inline void extmem_lua_embed(lua_State *L, const struct extmem_lua_type *type, size_t offset)
{
	if (extmem_lua_active(type))
		type->state->embed(L, type->state, offset);
}

/**
 * extmem_lua_poll() - a safe point
 * @L: the running coroutine.
 * @type: any type of its state.
 *
 * Like any Lua call that allocates, this may run finalizers, and before Lua 5.4
 * raise their errors. It does nothing inside a finalizer.
 */
static inline void extmem_lua_poll(lua_State *L, const struct extmem_lua_type *type)
{
	if (extmem_lua_active(type))
		type->state->poll(L, type->state);
}

/**
 * extmem_lua_set() - extmem_set(), then extmem_lua_poll()
 * @L: the running coroutine, with the wrapper on its stack; or NULL to charge
 *	only, as another thread must.
 * @charge: the wrapper's charge.
 * @type: its type.
 * @bytes: the native bytes that it keeps alive.
 *
 * Return: 0 or a negative errno.
 */
static inline int extmem_lua_set(lua_State *L, struct extmem_lua_charge *charge,
				 const struct extmem_lua_type *type, uint64_t bytes)
{
	int status = 0;

	if (extmem_lua_active(type))
		status = extmem_lua_bind(charge, type)->set(&charge->charge, type->type, bytes);
	if (L)
		extmem_lua_poll(L, type);
	return status < 0 ? status : 0;
}

/**
 * extmem_lua_own() - extmem_own(), then extmem_lua_poll()
 * @L: as for extmem_lua_set().
 * @charge: the wrapper's charge.
 * @type: its type, which has ``estimate``.
 * @object: the native object.
 *
 * Return: 0 or a negative errno.
 */
static inline int extmem_lua_own(lua_State *L, struct extmem_lua_charge *charge,
				 const struct extmem_lua_type *type, void *object)
{
	int status = 0;

	if (extmem_lua_active(type))
		status = extmem_lua_bind(charge, type)->own(&charge->charge, type->type, object);
	if (L)
		extmem_lua_poll(L, type);
	return status < 0 ? status : 0;
}

/**
 * extmem_lua_track() - charge a borrowed object once the wrapper alone holds it
 * @charge: the wrapper's charge.
 * @type: its type, which has ``estimate`` and ``sole_owner``.
 * @object: the native object.
 *
 * The check is made by extmem_lua_dispatch(), or by the script's ``dispatch``.
 *
 * Return: as extmem_track().
 */
static inline int extmem_lua_track(struct extmem_lua_charge *charge,
				   const struct extmem_lua_type *type, void *object)
{
	if (!extmem_lua_active(type))
		return 0;
	return extmem_lua_bind(charge, type)->track(&charge->charge, type->type, object);
}

/**
 * extmem_lua_view() - note a view that holds a reference to a tracked object
 * @view: the view's charge.
 * @charge: the charge that was given to extmem_lua_track().
 *
 * Return: as extmem_view().
 */
static inline int extmem_lua_view(struct extmem_lua_charge *view,
				  const struct extmem_lua_charge *charge)
{
	if (!charge->api)
		return 0;
	view->api = charge->api;
	return view->api->view(&view->charge, &charge->charge);
}

/**
 * extmem_lua_get() - read a charge
 * @charge: the charge.
 *
 * Return: as extmem_get().
 */
static inline uint64_t extmem_lua_get(const struct extmem_lua_charge *charge)
{
	return charge->api ? charge->api->get(&charge->charge) : 0;
}

/**
 * extmem_lua_release() - give a charge back, from ``__gc`` or earlier
 * @charge: the charge. Safe to repeat, on any thread, even after lua_close().
 */
static inline void extmem_lua_release(struct extmem_lua_charge *charge)
{
	if (charge->api)
		charge->api->release(&charge->charge);
}

/**
 * extmem_lua_fd() - a descriptor for the event loop
 * @type: any type of the state.
 *
 * Return: as extmem_heap_fd(), or ``-ENOENT``.
 */
static inline int extmem_lua_fd(const struct extmem_lua_type *type)
{
	return extmem_lua_active(type) ? type->state->fd(type->state) : -ENOENT;
}

/**
 * extmem_lua_dispatch() - an event loop's turn, just before it sleeps
 * @L: the running coroutine.
 * @type: any type of its state.
 *
 * It raises no error, so a loop may call it with Lua nowhere on the C stack.
 * The error of a finalizer is dropped.
 *
 * Return: as extmem_dispatch().
 */
static inline int extmem_lua_dispatch(lua_State *L, const struct extmem_lua_type *type)
{
	return extmem_lua_active(type) ? type->state->dispatch(L, type->state) : -1;
}

#ifdef __cplusplus
}
#endif

#endif /* EXTMEM_LUA_H */
