// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * Charges for objects that have no room for one.
 *
 * A charge with a finalizer of its own, under the object as a weak key, would
 * be released two cycles late in LuaJIT, which has no ephemerons. A weak value
 * is cleared in the cycle in which it dies, in both runtimes. So each object is
 * a weak value under its slot's number, and the slots are swept after a cycle.
 */
#include <limits.h>
#include <stdlib.h>

#include "adapter.h"

/* Types named after metatables must leave room for those that are asked for. */
#define MAX_IMPLIED_TYPES	(EXTMEM_MAX_TYPES * 2 / 3)

enum { ARG_OBJECT = 1, ARG_BYTES, ARG_TYPE };

void sizes_init(lua_State *L, struct sizes *sizes)
{
	sizes->objects_ref = new_weak_table(L, "v");
	sizes->slots_ref = new_weak_table(L, "k");
	sizes->offsets_ref = new_weak_table(L, "k");
	lua_newtable(L);
	sizes->types_ref = luaL_ref(L, LUA_REGISTRYINDEX);
}

void sizes_destroy(struct sizes *sizes)
{
	for (int i = 1; i <= sizes->used; i++)
		extmem_release(&sizes->slot[i].charge);
	free(sizes->slot);
	sizes->slot = NULL;
	sizes->used = 0;
}

static void free_slot(struct sizes *sizes, int i)
{
	extmem_release(&sizes->slot[i].charge);
	sizes->slot[i].type = NULL;
	sizes->slot[i].next_free = sizes->first_free;
	sizes->first_free = i;
}

/* Low slots are reused first, so that the sweep shortens again after a burst. */
void sizes_sweep(lua_State *L, struct sizes *sizes)
{
	int highest = 0;

	push_ref(L, sizes->objects_ref);
	sizes->first_free = 0;
	for (int i = sizes->used; i; i--) {
		lua_rawgeti(L, -1, i);
		if (!lua_isnil(L, -1))
			highest = highest ?: i;
		else if (highest)
			free_slot(sizes, i);
		else
			extmem_release(&sizes->slot[i].charge);
		lua_pop(L, 1);
	}
	sizes->used = highest;
	lua_pop(L, 1);
}

/* Return: the slot of the value at the positive index @object, or 0. */
static int find_slot(lua_State *L, struct sizes *sizes, int object)
{
	int i;

	push_ref(L, sizes->slots_ref);
	lua_pushvalue(L, object);
	lua_rawget(L, -2);
	i = (int)lua_tointeger(L, -1);
	lua_pop(L, 2);
	if (!i)
		return 0;

	/* The key outlasts the slot when a size is cleared, or a finalizer has the object. */
	push_ref(L, sizes->objects_ref);
	lua_rawgeti(L, -1, i);
	if (!lua_rawequal(L, -1, object))
		i = 0;
	lua_pop(L, 2);
	return i;
}

struct extmem_charge *sizes_by_script(lua_State *L, struct sizes *sizes, int object)
{
	int i = sizes->used ? find_slot(L, sizes, object) : 0;

	return i ? &sizes->slot[i].charge : NULL;
}

/* The offset is not in the metatable itself, where a script could change it. */
void sizes_embed(lua_State *L, struct extmem_lua *shared, size_t offset)
{
	push_ref(L, ((struct adapter *)shared)->sizes.offsets_ref);
	lua_pushvalue(L, -2);
	lua_pushinteger(L, (lua_Integer)offset);
	lua_rawset(L, -3);
	lua_pop(L, 1);
}

struct extmem_charge *sizes_by_binding(lua_State *L, struct sizes *sizes, int object)
{
	struct extmem_lua_charge *charge = NULL;
	size_t offset;

	if (lua_type(L, object) != LUA_TUSERDATA || !lua_getmetatable(L, object))
		return NULL;
	push_ref(L, sizes->offsets_ref);
	lua_insert(L, -2);
	lua_rawget(L, -2);
	offset = lua_tointeger(L, -1);
	if (!lua_isnil(L, -1) && offset + sizeof(*charge) <= lua_rawlen(L, object))
		charge = (void *)((char *)lua_touserdata(L, object) + offset);
	lua_pop(L, 2);
	return charge ? &charge->charge : NULL;
}

static void grow(lua_State *L, struct sizes *sizes)
{
	struct sized_object *slot = NULL;
	size_t capacity = sizes->capacity * 2UL + 64;

	if (capacity < INT_MAX)
		slot = realloc(sizes->slot, (capacity + 1) * sizeof(*slot));
	if (!slot) {
		luaL_error(L, "not enough memory");
		return;
	}
	sizes->slot = slot;
	sizes->capacity = (int)capacity;
}

/* Raw stores run no finalizer, so no sweep can come between these steps. */
static int new_slot(lua_State *L, struct sizes *sizes)
{
	int i = sizes->first_free ?: sizes->used + 1;

	if (i > sizes->capacity)
		grow(L, sizes);

	push_ref(L, sizes->slots_ref);
	lua_pushvalue(L, ARG_OBJECT);
	lua_pushinteger(L, i);
	lua_rawset(L, -3);
	push_ref(L, sizes->objects_ref);
	lua_pushvalue(L, ARG_OBJECT);
	lua_rawseti(L, -2, i);
	lua_pop(L, 2);

	if (sizes->first_free)
		sizes->first_free = sizes->slot[i].next_free;
	else
		sizes->used = i;
	sizes->slot[i] = (struct sized_object){ 0 };
	return i;
}

static void clear_slot(lua_State *L, struct sizes *sizes, int i)
{
	push_ref(L, sizes->objects_ref);
	lua_pushnil(L);
	lua_rawseti(L, -2, i);
	lua_pop(L, 1);
	free_slot(sizes, i);
}

/* Pops a name. Return: its type, or NULL with the reason in @why. */
static struct extmem_type *pop_type(lua_State *L, struct adapter *adapter, unsigned int max_types,
				    const char **why)
{
	struct extmem_type_stats last = { .size = sizeof(last) };
	struct extmem_heap *heap = adapter->shared.heap;
	struct extmem_type *type;
	const char *name;
	size_t length;

	push_ref(L, adapter->sizes.types_ref);
	lua_pushvalue(L, -2);
	lua_rawget(L, -2);
	type = lua_touserdata(L, -1);
	if (!type && extmem_type_stats(heap, max_types, &last)) {
		name = lua_tolstring(L, -3, &length);
		if (strlen(name) != length) {
			*why = "a type's name cannot hold a zero byte";
		} else if (extmem_type(heap, name, NULL, &type)) {
			*why = extmem_last_error();
		} else {
			lua_pushvalue(L, -3);
			lua_pushlightuserdata(L, type);
			lua_rawset(L, -4);
		}
	}
	lua_pop(L, 3);
	return type;
}

/* The metatable's __name where that will do, or else the name of the Lua type. */
static struct extmem_type *default_type(lua_State *L, struct adapter *adapter, const char **why)
{
	struct extmem_type *type = NULL;

	if (luaL_getmetafield(L, ARG_OBJECT, "__name") && lua_type(L, -1) == LUA_TSTRING)
		type = pop_type(L, adapter, MAX_IMPLIED_TYPES, why);
	if (type)
		return type;
	lua_pushstring(L, luaL_typename(L, ARG_OBJECT));
	return pop_type(L, adapter, EXTMEM_MAX_TYPES, why);
}

static void check_object(lua_State *L)
{
	int type = lua_type(L, ARG_OBJECT);

	if (type != LUA_TUSERDATA && type != LUA_TTABLE && type != TYPE_CDATA)
		wrong_type(L, ARG_OBJECT,
			   IS_LUAJIT ? "userdata, table or cdata" : "userdata or table");
}

static struct extmem_type *check_type(lua_State *L, struct adapter *adapter, int slot)
{
	struct extmem_type *type;
	const char *why = NULL;

	if (lua_type(L, ARG_TYPE) == LUA_TSTRING) {
		lua_pushvalue(L, ARG_TYPE);
		type = pop_type(L, adapter, EXTMEM_MAX_TYPES, &why);
	} else {
		type = slot ? adapter->sizes.slot[slot].type : default_type(L, adapter, &why);
	}
	if (!type)
		luaL_argerror(L, ARG_TYPE, why);
	return type;
}

/* A script's figure replaces the binding's, so that the bytes count once. */
static void set_size(lua_State *L, struct adapter *adapter, uint64_t bytes)
{
	struct sizes *sizes = &adapter->sizes;
	struct extmem_charge *embedded = sizes_by_binding(L, sizes, ARG_OBJECT);
	int err, i = find_slot(L, sizes, ARG_OBJECT);
	struct extmem_type *type = bytes ? check_type(L, adapter, i) : NULL;

	if (type && !i)
		i = new_slot(L, sizes);
	if (embedded)
		extmem_release(embedded);
	if (!type) {
		if (i)
			clear_slot(L, sizes, i);
		return;
	}

	sizes->slot[i].type = type;
	err = extmem_set(&sizes->slot[i].charge, type, bytes);
	if (err < 0)
		luaL_argerror(L, ARG_BYTES, strerror(-err));
	collector_need_sentinel(L, &adapter->collector);
	collector_poll(L, adapter);
}

/* extmem.set_size(object, bytes[, type]) */
int sizes_set(lua_State *L)
{
	struct adapter *adapter = adapter_self(L);
	uint64_t bytes;

	check_object(L);
	bytes = check_bytes(L, ARG_BYTES);
	lua_settop(L, ARG_TYPE);
	if (!lua_isnil(L, ARG_TYPE) && lua_type(L, ARG_TYPE) != LUA_TSTRING)
		wrong_type(L, ARG_TYPE, "string");
	if (adapter->shared.heap)
		set_size(L, adapter, bytes);
	lua_settop(L, ARG_OBJECT);
	return 1;
}

static lua_Integer bytes_of(const struct extmem_charge *charge)
{
	return charge ? (lua_Integer)extmem_get(charge) : 0;
}

/* extmem.get_size(object) */
int sizes_get(lua_State *L)
{
	struct sizes *sizes = &adapter_self(L)->sizes;

	check_object(L);
	lua_pushinteger(L, bytes_of(sizes_by_script(L, sizes, ARG_OBJECT)) +
			   bytes_of(sizes_by_binding(L, sizes, ARG_OBJECT)));
	return 1;
}
