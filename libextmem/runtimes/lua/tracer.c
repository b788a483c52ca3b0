// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * Lua's objects, as the library's search walks them. It knows each by its
 * address, and a table of pins leads from the address back to the object.
 */
#include <stdio.h>

#include "tracer.h"

#define MAX_LABEL	256

/* Return: NULL for a value that refers to nothing and has no identity. */
void *tracer_identity(lua_State *L, int index)
{
	switch (lua_type(L, index)) {
	case LUA_TTABLE:
	case LUA_TFUNCTION:
	case LUA_TUSERDATA:
	case LUA_TTHREAD:
	case TYPE_CDATA:
		return (void *)lua_topointer(L, index);
	default:
		return NULL;
	}
}

void tracer_pin(lua_State *L, int index)
{
	lua_pushlightuserdata(L, tracer_identity(L, index));
	lua_pushvalue(L, index);
	lua_rawset(L, STACK_PINS);
}

void tracer_push(lua_State *L, void *object)
{
	lua_pushlightuserdata(L, object);
	lua_rawget(L, STACK_PINS);
}

/* Pops the target. */
static void report(struct search *search, struct extmem_edge *edge)
{
	lua_State *L = search->L;

	edge->target = tracer_identity(L, -1);
	for (size_t i = 0; i < sizeof(search->hidden) / sizeof(*search->hidden); i++)
		if (edge->target == search->hidden[i])
			edge->target = NULL;
	if (edge->target && extmem_walk_edge(search->walk, edge) > 0)
		tracer_pin(L, lua_gettop(L));
	lua_pop(L, 1);
}

static void report_internal(struct search *search, const char *name, uint32_t flags)
{
	struct extmem_edge edge = { .name = name, .kind = EXTMEM_EDGE_INTERNAL, .flags = flags };

	report(search, &edge);
}

/* As "upvalue x", or as "upvalue 2" where the variable has no name. */
static void report_variable(struct search *search, const char *what, const char *name, int number)
{
	char label[MAX_LABEL] = "";

	if (extmem_walk_wants_name(search->walk, tracer_identity(search->L, -1))) {
		if (*name && *name != '(')
			snprintf(label, sizeof(label), "%s %s", what, name);
		else
			snprintf(label, sizeof(label), "%s %d", what, number);
	}
	report_internal(search, label, 0);
}

/* A key and its value are on top. Pops the value. */
static void report_value(struct search *search, struct extmem_edge *edge)
{
	lua_State *L = search->L;
	char label[MAX_LABEL];
	lua_Number number;

	edge->kind = EXTMEM_EDGE_ENTRY;
	edge->name = label;
	if (lua_type(L, -2) == LUA_TSTRING) {
		edge->kind = EXTMEM_EDGE_FIELD;
		edge->name = lua_tolstring(L, -2, &edge->name_len);
	} else if (lua_type(L, -2) == LUA_TNUMBER) {
		number = lua_tonumber(L, -2);
		edge->index = lua_tointeger(L, -2);
		if ((lua_Number)edge->index == number)
			edge->kind = EXTMEM_EDGE_INDEX;
		else
			snprintf(label, sizeof(label), "[%.14g]", number);
	} else if (lua_isboolean(L, -2)) {
		edge->name = lua_toboolean(L, -2) ? "[true]" : "[false]";
	} else {
		snprintf(label, sizeof(label), "[%s]", luaL_typename(L, -2));
	}
	if (edge->kind == EXTMEM_EDGE_INDEX)
		edge->name = NULL;
	report(search, edge);
	edge->name = NULL;
}

static void trace_table(struct search *search)
{
	uint32_t key_flags = 0, value_flags = 0;
	lua_State *L = search->L;

	if (luaL_getmetafield(L, STACK_OBJECT, "__mode") && lua_type(L, -1) == LUA_TSTRING) {
		key_flags = strchr(lua_tostring(L, -1), 'k') ? EXTMEM_EDGE_WEAK : 0;
		value_flags = strchr(lua_tostring(L, -1), 'v') ? EXTMEM_EDGE_WEAK : 0;
	}
	lua_pushnil(L);
	while (lua_next(L, STACK_OBJECT)) {
		struct extmem_edge edge = { .flags = value_flags };

		/* 5.1 has no ephemerons: a weak key's value is strong. */
		if (key_flags && !value_flags && !IS_5_1)
			edge.key = tracer_identity(L, -2);
		if (tracer_identity(L, -1))
			report_value(search, &edge);
		else
			lua_pop(L, 1);
		lua_pushvalue(L, -1);
		report_internal(search, "key", key_flags);
	}
}

static void trace_frame(struct search *search, lua_State *thread, lua_Debug *frame)
{
	const char *name;

	for (int i = 1; (name = lua_getlocal(thread, frame, i)); i++) {
		lua_xmove(thread, search->L, 1);
		if (*name == '(')
			report_internal(search, "temporary", EXTMEM_EDGE_FALLBACK);
		else
			report_variable(search, "local", name, i);
	}
	for (int i = 1; lua_getlocal(thread, frame, -i); i++) {
		lua_xmove(thread, search->L, 1);
		report_variable(search, "vararg", "", i);
	}
	lua_getinfo(thread, "f", frame);
	lua_xmove(thread, search->L, 1);
	report_internal(search, "running function", 0);
}

static void trace_stack(struct search *search, lua_State *thread)
{
	int level = thread == search->L ? SEARCH_FRAMES : 0;
	lua_Debug frame;

	if (!lua_checkstack(thread, 1))
		luaL_error(search->L, "not enough memory");
	while (lua_getstack(thread, level, &frame)) {
		trace_frame(search, thread, &frame);
		level++;
	}
	/* A coroutine that has not started has values, but no frame. */
	for (int i = 1; !level && i <= lua_gettop(thread); i++) {
		lua_pushvalue(thread, i);
		lua_xmove(thread, search->L, 1);
		report_variable(search, "stack slot", "", i);
	}
}

static void trace_attachments(struct search *search, int type)
{
	lua_State *L = search->L;
	const char *name;

	if (type == LUA_TFUNCTION)
		for (int i = 1; (name = lua_getupvalue(L, STACK_OBJECT, i)); i++)
			report_variable(search, "upvalue", name, i);
	if ((type == LUA_TTABLE || type == LUA_TUSERDATA) && lua_getmetatable(L, STACK_OBJECT))
		report_internal(search, "metatable", 0);
#if IS_5_1
	lua_getfenv(L, STACK_OBJECT);
	report_internal(search, "environment", 0);
#elif !IS_5_4
	if (type == LUA_TUSERDATA) {
		lua_getuservalue(L, STACK_OBJECT);
		report_variable(search, "user value", "", 1);
	}
#else
	for (int i = 1; type == LUA_TUSERDATA; i++) {
		if (lua_getiuservalue(L, STACK_OBJECT, i) == LUA_TNONE)
			break;
		report_variable(search, "user value", "", i);
	}
#endif
}

static void report_charge(struct search *search, const struct extmem_charge *charge)
{
	if (charge)
		extmem_walk_charge(search->walk, charge);
}

static void trace_object(struct search *search)
{
	struct sizes *sizes = &search->adapter->sizes;
	lua_State *thread, *L = search->L;

	tracer_push(L, search->object);
	report_charge(search, sizes_by_script(L, sizes, STACK_OBJECT));
	report_charge(search, sizes_by_binding(L, sizes, STACK_OBJECT));

	thread = lua_tothread(L, STACK_OBJECT);
	if (thread && thread != L && thread != search->adapter->main)
		trace_stack(search, thread);
	if (lua_istable(L, STACK_OBJECT))
		trace_table(search);
	trace_attachments(search, lua_type(L, STACK_OBJECT));
}

/* Each type but tables and full userdata has one metatable for all its values. */
static void trace_shared_metatables(struct search *search)
{
	lua_State *L = search->L;
	int first = lua_gettop(L) + 1;

	lua_pushnil(L);
	lua_pushboolean(L, 0);
	lua_pushinteger(L, 0);
	lua_pushliteral(L, "");
	lua_pushlightuserdata(L, search);
	lua_pushcfunction(L, lua_gettop);
	lua_pushthread(L);
	for (int i = lua_gettop(L); i >= first; i--)
		if (lua_getmetatable(L, i))
			report_variable(search, "metatable of", luaL_typename(L, i), 0);
}

static void trace_roots(struct search *search)
{
	lua_State *L = search->L, *main_thread = search->adapter->main;

	lua_pushglobaltable(L);
	report_internal(search, "_G", 0);
	trace_stack(search, L);
	if (main_thread && main_thread != L)
		trace_stack(search, main_thread);
	lua_pushvalue(L, LUA_REGISTRYINDEX);
	report_internal(search, "registry", 0);
	trace_shared_metatables(search);
}

static int tracer_step(lua_State *L)
{
	struct search *search = lua_touserdata(L, STACK_SEARCH);

	if (search->object)
		trace_object(search);
	else
		trace_roots(search);
	return 0;
}

/* A pin can fail for memory, and Lua's error must not unwind the library. */
static int trace(void *ctx, struct extmem_walk *walk, void *object)
{
	struct search *search = ctx;

	search->walk = walk;
	search->object = object;
	lua_pushvalue(search->L, search->step);
	lua_pushvalue(search->L, STACK_SEARCH);
	lua_pushvalue(search->L, STACK_PINS);
	return lua_pcall(search->L, 2, 0, 0) ? -ENOMEM : 0;
}

static int roots(void *ctx, struct extmem_walk *walk)
{
	return trace(ctx, walk, NULL);
}

static const void *ref_identity(lua_State *L, int ref)
{
	const void *identity;

	push_ref(L, ref);
	identity = lua_topointer(L, -1);
	lua_pop(L, 1);
	return identity;
}

/* Leaves a value on the search's stack, which must stay there. */
void tracer_init(struct search *search)
{
	struct sizes *sizes = &search->adapter->sizes;
	lua_State *L = search->L;

	search->tracer = (struct extmem_tracer){
		.size = sizeof(search->tracer),
		.ctx = search,
		.roots = roots,
		.trace = trace,
	};
	search->hidden[0] = ref_identity(L, sizes->objects_ref);
	search->hidden[1] = ref_identity(L, sizes->offsets_ref);
	adapter_find_main(L, search->adapter);
	lua_pushcfunction(L, tracer_step);
	search->step = lua_gettop(L);
}
