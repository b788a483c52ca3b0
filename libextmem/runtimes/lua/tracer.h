/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
#ifndef EXTMEM_LUA_TRACER_H
#define EXTMEM_LUA_TRACER_H

#include "adapter.h"

/* The stack of a search, and of each step of its tracer. */
enum { STACK_SEARCH = 1, STACK_PINS, STACK_OBJECT };

/* The frames of a step, of the search, and of the function that the script called. */
#define SEARCH_FRAMES	3

struct search {
	lua_State *L;
	struct adapter *adapter;
	struct extmem_tracer tracer;
	struct extmem_walk *walk;
	void *object;			/* being traced; NULL for the roots */
	int step;			/* where on the search's stack tracer_step() is */
	const void *hidden[2];		/* the adapter's tables of other people's objects */
	size_t option;			/* the flags, or the most holders */
	void *result;			/* from malloc() */
};

void tracer_init(struct search *search);
void *tracer_identity(lua_State *L, int index);
void tracer_pin(lua_State *L, int index);
void tracer_push(lua_State *L, void *object);

#endif /* EXTMEM_LUA_TRACER_H */
