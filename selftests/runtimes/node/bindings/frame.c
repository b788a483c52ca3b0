// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each of these makes a frame, of 205 KiB unless it is given a size:
 *
 *   uncharged()  tells nobody
 *   v8()         tells V8, by napi_adjust_external_memory()
 *   extmem()     charges it, and frees it inside the collection
 *   late()       charges it, and frees it from Node's own, late finalizer
 *
 * live() counts the frames of all threads that have not been freed.
 */
#include "binding.h"

#include <stdatomic.h>

struct frame {
	void *pixels;
	int64_t bytes;
	struct extmem_charge charge;
};

static atomic_long frames;
static __thread const struct extmem_api *api;

static struct frame *frame_new(napi_env env, napi_callback_info info)
{
	struct frame *frame = calloc(1, sizeof(*frame));
	napi_value size;

	must(frame);
	get_args(env, info, 1, &size);
	frame->bytes = integer_or(env, size, FRAME_BYTES);
	frame->pixels = new_pixels(frame->bytes);
	frames++;
	return frame;
}

static void frame_free(void *data)
{
	struct frame *frame = data;

	free(frame->pixels);
	free(frame);
	frames--;
}

static void finalize_uncharged(napi_env env, void *data, void *hint)
{
	frame_free(data);
}

static napi_value make_uncharged(napi_env env, napi_callback_info info)
{
	return new_wrapper(env, frame_new(env, info), finalize_uncharged);
}

static void finalize_v8(napi_env env, void *data, void *hint)
{
	struct frame *frame = data;
	int64_t total;

	napi_adjust_external_memory(env, -frame->bytes, &total);
	frame_free(frame);
}

static napi_value make_v8(napi_env env, napi_callback_info info)
{
	struct frame *frame = frame_new(env, info);
	int64_t total;

	must(!napi_adjust_external_memory(env, frame->bytes, &total));
	return new_wrapper(env, frame, finalize_v8);
}

static napi_value make_extmem(napi_env env, napi_callback_info info)
{
	struct frame *frame = frame_new(env, info);
	napi_value wrapper = new_wrapper(env, frame, NULL);
	struct extmem_charge *charge;

	find_heap(env, "frame", NULL);
	charge = extmem_node_attach(node, wrapper, frame_free, frame);
	if (charge)
		must(node->api->set(charge, type, frame->bytes) >= 0);
	else
		frame_free(frame);
	return wrapper;
}

static void finalize_late(napi_env env, void *data, void *hint)
{
	struct frame *frame = data;

	api->release(&frame->charge);
	frame_free(frame);
}

static napi_value make_late(napi_env env, napi_callback_info info)
{
	struct frame *frame = frame_new(env, info);

	find_heap(env, "frame", NULL);
	api = node->api;
	must(api->set(&frame->charge, type, frame->bytes) >= 0);
	return new_wrapper(env, frame, finalize_late);
}

static napi_value live(napi_env env, napi_callback_info info)
{
	return new_number(env, frames);
}

NAPI_MODULE_INIT()
{
	return EXPORT(METHOD("uncharged", make_uncharged), METHOD("v8", make_v8),
		      METHOD("extmem", make_extmem), METHOD("late", make_late),
		      METHOD("live", live));
}
