// SPDX-License-Identifier: GPL-2.0-only
/*
 * lend(callback, flags) lends a reference-counted frame to a callback, and returns
 * its wrapper. view(wrapper) makes another object that holds the frame.
 */
#include "binding.h"

#include <pthread.h>

#define KEEP		1	/* the lender holds on until letGo() */
#define ELSEWHERE	2	/* another thread records the candidate */
#define BY_HAND		4	/* the frame is charged at once */

struct frame {
	void *pixels;
	unsigned int refs;
	struct extmem_charge *charge;
	const struct extmem_api *api;
	struct extmem_type *type;
};

static __thread struct frame *kept;

static void frame_unref(void *data)
{
	struct frame *frame = data;

	if (--frame->refs)
		return;
	free(frame->pixels);
	free(frame);
}

static uint64_t estimate(void *object)
{
	return FRAME_BYTES;
}

static bool sole_owner(void *object, unsigned int refs)
{
	return ((struct frame *)object)->refs == refs;
}

static void *track(void *data)
{
	struct frame *frame = data;

	must(!frame->api->track(frame->charge, frame->type, frame));
	return NULL;
}

static struct extmem_charge *wrap(napi_env env, struct frame *frame, napi_value *wrapper)
{
	struct extmem_charge *charge;

	*wrapper = new_wrapper(env, frame, NULL);
	frame->refs++;
	charge = extmem_node_attach(node, *wrapper, frame_unref, frame);
	must(charge);
	return charge;
}

static napi_value lend(napi_env env, napi_callback_info info)
{
	const struct extmem_type_opts opts = { sizeof(opts), estimate, sole_owner, 0 };
	struct frame *frame = malloc(sizeof(*frame));
	napi_value argv[2], wrapper;
	pthread_t thread;
	int64_t flags;

	must(frame);
	get_args(env, info, 2, argv);
	flags = integer_or(env, argv[1], 0);
	find_heap(env, "lent", &opts);
	*frame = (struct frame){ new_pixels(FRAME_BYTES), 1, NULL, node->api, type };
	frame->charge = wrap(env, frame, &wrapper);
	if (flags & BY_HAND)
		must(node->api->own(frame->charge, type, frame) >= 0);
	else if (flags & ELSEWHERE)
		must(!pthread_create(&thread, NULL, track, frame) && !pthread_join(thread, NULL));
	else
		track(frame);
	napi_call_function(env, argv[0], argv[0], 1, &wrapper, NULL);
	if (flags & KEEP)
		kept = frame;
	else
		frame->refs--;
	return wrapper;
}

static napi_value let_go(napi_env env, napi_callback_info info)
{
	frame_unref(kept);
	return NULL;
}

static napi_value view(napi_env env, napi_callback_info info)
{
	napi_value wrapper, other;
	void *frame;

	get_args(env, info, 1, &wrapper);
	must(!napi_unwrap(env, wrapper, &frame));
	must(!node->api->view(wrap(env, frame, &other), ((struct frame *)frame)->charge));
	return other;
}

NAPI_MODULE_INIT()
{
	return EXPORT(METHOD("lend", lend), METHOD("letGo", let_go), METHOD("view", view));
}
