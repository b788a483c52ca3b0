// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * Charges for objects that have no room for one.
 *
 * A charge with a finalizer of its own, under the object as a weak key, would
 * be released two cycles late in 5.1, which has no ephemerons. A weak value
 * is cleared in the cycle in which it dies, in every version. So each object is
 * a weak value under its entry's id, and the entries are swept after a cycle.
 * Lua never moves an object, so its address finds its entry.
 */
#include "adapter.h"

enum { ARG_OBJECT = 1, ARG_BYTES, ARG_TYPE };

void sizes_init(lua_State *L, struct sizes *sizes)
{
	sizes->objects_ref = new_weak_table(L, "v");
	sizes->offsets_ref = new_weak_table(L, "k");
	sizes->objects = extmem_objects_create();
	if (!sizes->objects)
		luaL_error(L, "not enough memory");
}

void sizes_destroy(struct sizes *sizes)
{
	extmem_objects_destroy(sizes->objects);
	sizes->objects = NULL;
}

static bool is_alive(void *L, uint32_t id)
{
	bool alive;

	lua_rawgeti(L, -1, id);
	alive = !lua_isnil(L, -1);
	lua_pop(L, 1);
	return alive;
}

void sizes_sweep(lua_State *L, struct sizes *sizes)
{
	push_ref(L, sizes->objects_ref);
	extmem_objects_sweep(sizes->objects, is_alive, L);
	lua_pop(L, 1);
}

/* The block of an empty userdata may be where another object begins, but not its header. */
static const void *address_of(lua_State *L, int object, int kind)
{
	const char *address = lua_topointer(L, object);

	return address && kind != LUA_TTABLE ? address - 1 : address;
}

/* Return: the entry of the value at the positive index @object, or NULL. */
static struct extmem_object *find_entry(lua_State *L, struct sizes *sizes, int object,
					const void *address)
{
	struct extmem_object *entry = extmem_object_find(sizes->objects, address);

	if (!entry)
		return NULL;
	push_ref(L, sizes->objects_ref);
	lua_rawgeti(L, -1, entry->id);
	/* Until the sweep, it may be that of a dead object, or of one that a finalizer has. */
	if (lua_isnil(L, -1))
		extmem_object_free(sizes->objects, entry);
	if (!lua_rawequal(L, -1, object))
		entry = NULL;
	lua_pop(L, 2);
	return entry;
}

struct extmem_charge *sizes_by_script(lua_State *L, struct sizes *sizes, int object)
{
	const void *address = address_of(L, object, lua_type(L, object));
	struct extmem_object *entry = sizes->objects ? find_entry(L, sizes, object, address) : NULL;

	return entry ? &entry->charge : NULL;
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

/* A raw store runs no finalizer, so no sweep can come before it. Leaves a value on the stack. */
static struct extmem_object *new_entry(lua_State *L, struct sizes *sizes, const void *address)
{
	struct extmem_object *entry = extmem_object_new(sizes->objects, address);

	if (!entry) {
		luaL_error(L, "not enough memory");
		__builtin_unreachable();
	}
	push_ref(L, sizes->objects_ref);
	lua_pushvalue(L, ARG_OBJECT);
	lua_rawseti(L, -2, entry->id);
	return entry;
}

static void clear_entry(lua_State *L, struct sizes *sizes, struct extmem_object *entry)
{
	push_ref(L, sizes->objects_ref);
	lua_pushnil(L);
	lua_rawseti(L, -2, entry->id);
	lua_pop(L, 1);
	extmem_object_free(sizes->objects, entry);
}

/* Returns its Lua type. */
static int check_object(lua_State *L)
{
	int kind = lua_type(L, ARG_OBJECT);

	if (kind != LUA_TUSERDATA && kind != LUA_TTABLE && kind != TYPE_CDATA)
		wrong_type(L, ARG_OBJECT,
			   IS_LUAJIT ? "userdata, table or cdata" : "userdata or table");
	return kind;
}

/* The arguments of set_size(). Each is read once, since those calls are most of its time. */
struct sizing {
	int kind;
	uint64_t bytes;
	const char *name;	/* of the type, or NULL */
	size_t len;
};

/* The one that is given, the one that @old has, or the metatable's __name. */
static struct extmem_type *check_type(lua_State *L, struct extmem_runtime *runtime,
				      const struct sizing *sizing, const struct extmem_charge *old)
{
	struct extmem_type *type = NULL;
	const char *name = NULL;
	size_t len = 0;

	if (sizing->name)
		type = extmem_runtime_type(runtime, sizing->name, sizing->len);
	else if (old)
		type = extmem_runtime_type_of(runtime, old);
	if (!type && !sizing->name) {
		if (luaL_getmetafield(L, ARG_OBJECT, "__name") && lua_type(L, -1) == LUA_TSTRING)
			name = lua_tolstring(L, -1, &len);
		type = extmem_runtime_class_type(runtime, name, len, lua_typename(L, sizing->kind));
	}
	if (!type)
		luaL_argerror(L, ARG_TYPE, extmem_last_error());
	return type;
}

/* A script's figure replaces the binding's, so that the bytes count once. */
static void set_size(lua_State *L, struct adapter *adapter, const struct sizing *sizing)
{
	const void *address = address_of(L, ARG_OBJECT, sizing->kind);
	struct sizes *sizes = &adapter->sizes;
	struct extmem_charge *embedded =
		sizing->kind == LUA_TUSERDATA ? sizes_by_binding(L, sizes, ARG_OBJECT) : NULL;
	struct extmem_object *entry = find_entry(L, sizes, ARG_OBJECT, address);
	struct extmem_type *type = NULL;
	int err;

	if (sizing->bytes) {
		type = check_type(L, adapter->runtime, sizing, entry ? &entry->charge : embedded);
		entry = entry ?: new_entry(L, sizes, address);
	}
	if (embedded)
		extmem_release(embedded);
	if (!sizing->bytes) {
		if (entry)
			clear_entry(L, sizes, entry);
		return;
	}

	err = extmem_set(&entry->charge, type, sizing->bytes);
	if (err < 0)
		luaL_argerror(L, ARG_BYTES, strerror(-err));
	collector_need_sentinel(L, &adapter->collector);
	collector_poll(L, adapter);
}

/* extmem.set_size(object, bytes[, type]) */
int sizes_set(lua_State *L)
{
	struct adapter *adapter = adapter_self(L);
	struct sizing sizing = { .kind = check_object(L) };
	int named = lua_type(L, ARG_TYPE);

	sizing.bytes = check_bytes(L, ARG_BYTES);
	if (named == LUA_TSTRING)
		sizing.name = lua_tolstring(L, ARG_TYPE, &sizing.len);
	else if (named != LUA_TNONE && named != LUA_TNIL)
		wrong_type(L, ARG_TYPE, "string");
	if (adapter->shared.heap)
		set_size(L, adapter, &sizing);
	lua_pushvalue(L, ARG_OBJECT);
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
