/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* For Node-API bindings. Needs Node-API 8, and nothing to link. */
#ifndef EXTMEM_NODE_H
#define EXTMEM_NODE_H

#include <extmem.h>
#include <node_api.h>

/**
 * struct extmem_node - the heap of one thread of JavaScript
 * @size: the size of this struct in the adapter that made it.
 * @api: the charging calls. It lasts as long as the process.
 * @heap: the heap. It ends with its thread, so a native thread that goes on
 *	charging needs ``api->heap_ref()``.
 * @attach: use extmem_node_attach().
 */
struct extmem_node {
	size_t size;
	const struct extmem_api *api;
	struct extmem_heap *heap;
	struct extmem_charge *(*attach)(const struct extmem_node *node, napi_value object,
					void (*finalize)(void *data), void *data);
};

/* The adapter leaves its struct on the global object, under Symbol.for("extmem.node"). */
static inline bool extmem_node_key(napi_env env, napi_value *global, napi_value *key)
{
	napi_value symbol, lookup, name;

	return !napi_get_global(env, global) &&
	       !napi_get_named_property(env, *global, "Symbol", &symbol) &&
	       !napi_get_named_property(env, symbol, "for", &lookup) &&
	       !napi_create_string_utf8(env, "extmem.node", NAPI_AUTO_LENGTH, &name) &&
	       !napi_call_function(env, symbol, lookup, 1, &name, key);
}

/**
 * extmem_node_get() - find the calling thread's heap
 * @env: the binding's environment.
 *
 * Call it once for each @env, and keep the result with the instance data. It may
 * be read for as long as that thread can run JavaScript; a finalizer must use a
 * copy of ``api``.
 *
 * Return: NULL if this thread has not loaded the extmem package.
 */
static inline const struct extmem_node *extmem_node_get(napi_env env)
{
	napi_value global, key, value;
	void *node;

	if (!extmem_node_key(env, &global, &key) || napi_get_property(env, global, key, &value) ||
	    napi_get_value_external(env, value, &node))
		return NULL;
	return (const struct extmem_node *)node;
}

/**
 * extmem_node_attach() - give a wrapper a charge, and a finalizer that is not late
 * @node: from extmem_node_get().
 * @object: the wrapper. It may also be given to napi_wrap(), with no finalizer.
 * @finalize: frees the native object, or NULL. It runs inside the collection,
 *	after the charge has been released, and must make no Node-API call.
 * @data: passed to @finalize.
 *
 * This is a safe point, so a loop that makes wrappers and never yields stays
 * bounded. The charge is the one that ``setSize()``, ``getSize()`` and
 * ``holders()`` see. Use it with ``api->set()``, ``own()``, ``track()``,
 * ``view()``, ``share()`` and ``release()``.
 *
 * Return: the charge, which lasts as long as @object. NULL if @object is no
 * object or has a finalizer attached already, if memory ran out, or if the thread
 * is ending; @finalize will then not be called.
 */
static inline struct extmem_charge *extmem_node_attach(const struct extmem_node *node,
						       napi_value object,
						       void (*finalize)(void *data), void *data)
{
	return node->attach(node, object, finalize, data);
}

#endif /* EXTMEM_NODE_H */
