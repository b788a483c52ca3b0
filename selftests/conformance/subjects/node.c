// SPDX-License-Identifier: GPL-2.0-only
/*
 * The Node module native.node: block(canary), report(word) and obey(line). Node runs an
 * experimental module's finalizers inside the collection, with no turn of the event loop.
 */
#define NAPI_EXPERIMENTAL
#define NODE_API_EXPERIMENTAL_NOGC_ENV_OPT_OUT
#define NODE_API_EXPERIMENTAL_NO_WARNING
#include <node_api.h>

#include "native.h"

static napi_value argument(napi_env env, napi_callback_info info)
{
	size_t count = 1;
	napi_value value;

	napi_get_cb_info(env, info, &count, &value, NULL, NULL);
	return value;
}

static void finalize(napi_env env, void *block, void *hint)
{
	block_free(block);
}

static napi_value block(napi_env env, napi_callback_info info)
{
	bool canary = false;
	napi_value wrapper;

	napi_get_value_bool(env, argument(env, info), &canary);
	napi_create_object(env, &wrapper);
	napi_wrap(env, wrapper, block_new(canary), finalize, NULL, NULL);
	return wrapper;
}

static napi_value call_with_text(napi_env env, napi_callback_info info, void (*to)(const char *))
{
	char text[256] = "";

	napi_get_value_string_utf8(env, argument(env, info), text, sizeof(text), NULL);
	to(text);
	return NULL;
}

static napi_value report(napi_env env, napi_callback_info info)
{
	return call_with_text(env, info, native_report);
}

static napi_value obey(napi_env env, napi_callback_info info)
{
	return call_with_text(env, info, native_obey);
}

NAPI_MODULE_INIT()
{
	static const napi_property_descriptor methods[] = {
		{ "block", .method = block },
		{ "report", .method = report },
		{ "obey", .method = obey },
	};

	napi_define_properties(env, exports, sizeof(methods) / sizeof(*methods), methods);
	return exports;
}
