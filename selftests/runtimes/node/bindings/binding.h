/* SPDX-License-Identifier: GPL-2.0-only */
/* What the test bindings share. They are of the stable ABI, and link no libextmem. */
#ifndef BINDING_H
#define BINDING_H

#include <extmem/node.h>
#include <stdlib.h>

#define FRAME_BYTES (205 * 1024)

#define must(condition) do {								\
	if (!(condition))								\
		napi_fatal_error(__func__, NAPI_AUTO_LENGTH, #condition, NAPI_AUTO_LENGTH);	\
} while (0)

static inline napi_value define_all(napi_env env, napi_value exports,
				    const napi_property_descriptor *methods)
{
	for (; methods->utf8name; methods++)
		must(!napi_define_properties(env, exports, 1, methods));
	return exports;
}

#define EXPORT(...) define_all(env, exports, (napi_property_descriptor[]){ __VA_ARGS__, {} })

#define METHOD(name, function) { name, .method = (function), .attributes = napi_enumerable }

/* One for each thread of JavaScript. */
static __thread const struct extmem_node *node;
static __thread struct extmem_type *type;

static inline void find_heap(napi_env env, const char *name, const struct extmem_type_opts *opts)
{
	if (node)
		return;
	node = extmem_node_get(env);
	must(node);
	must(!node->api->type(node->heap, name, opts, &type));
}

static inline void get_args(napi_env env, napi_callback_info info, size_t argc, napi_value *argv)
{
	must(!napi_get_cb_info(env, info, &argc, argv, NULL, NULL));
}

static inline int64_t integer_or(napi_env env, napi_value value, int64_t otherwise)
{
	int64_t number;

	return napi_get_value_int64(env, value, &number) ? otherwise : number;
}

static inline napi_value new_number(napi_env env, int64_t number)
{
	napi_value value;

	must(!napi_create_int64(env, number, &value));
	return value;
}

static inline napi_value new_wrapper(napi_env env, void *data, napi_finalize finalize)
{
	napi_value object;

	must(!napi_create_object(env, &object));
	must(!napi_wrap(env, object, data, finalize, NULL, NULL));
	return object;
}

/* From malloc(), with every page written. */
static inline void *new_pixels(size_t bytes)
{
	char *pixels = malloc(bytes);

	must(pixels);
	for (size_t i = 0; i < bytes; i += 4096)
		((volatile char *)pixels)[i] = 1;
	return pixels;
}

#endif /* BINDING_H */
