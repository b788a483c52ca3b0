// SPDX-License-Identifier: GPL-2.0-only
/*
 * start(count, charged, callback): four threads make count frames of 6 MiB each,
 * and charge them there. The callback gets each one's wrapper.
 * Each frame after the first four waits for a call of more().
 * dispose(wrapper) frees a frame's pixels before it is finalized.
 */
#include "binding.h"

#include <pthread.h>
#include <semaphore.h>

#define THREADS		4
#define POOL_BYTES	(6 << 20)

struct frame {
	void *pixels;
	struct extmem_charge charge;
};

static struct {
	pthread_t threads[THREADS];
	napi_threadsafe_function deliver;
	sem_t turns;
	int64_t count;
	const struct extmem_api *api;
	struct extmem_type *type;
} pool;

static void frame_empty(struct frame *frame)
{
	if (pool.api)
		pool.api->release(&frame->charge);
	free(frame->pixels);
	frame->pixels = NULL;
}

static void finalize(napi_env env, void *data, void *hint)
{
	frame_empty(data);
	free(data);
}

static void *produce(void *arg)
{
	for (int64_t i = 0; i < pool.count; i++) {
		struct frame *frame = calloc(1, sizeof(*frame));

		must(frame);
		frame->pixels = new_pixels(POOL_BYTES);
		if (pool.api)
			must(pool.api->set(&frame->charge, pool.type, POOL_BYTES) >= 0);
		must(!sem_wait(&pool.turns));
		must(!napi_call_threadsafe_function(pool.deliver, frame, napi_tsfn_blocking));
	}
	must(!napi_release_threadsafe_function(pool.deliver, napi_tsfn_release));
	return NULL;
}

static void deliver(napi_env env, napi_value callback, void *context, void *frame)
{
	napi_value wrapper = new_wrapper(env, frame, finalize);

	napi_call_function(env, callback, callback, 1, &wrapper, NULL);
}

static void join(napi_env env, void *data, void *hint)
{
	for (int i = 0; i < THREADS; i++)
		pthread_join(pool.threads[i], NULL);
}

static napi_value start(napi_env env, napi_callback_info info)
{
	napi_value argv[3], name;
	bool charged;

	get_args(env, info, 3, argv);
	pool.count = integer_or(env, argv[0], 0);
	must(!napi_get_value_bool(env, argv[1], &charged));
	if (charged) {
		find_heap(env, "pooled", NULL);
		pool.api = node->api;
		pool.type = type;
	}
	must(!sem_init(&pool.turns, 0, THREADS));
	must(!napi_create_string_utf8(env, "pool", NAPI_AUTO_LENGTH, &name));
	must(!napi_create_threadsafe_function(env, argv[2], NULL, name, 0, THREADS, NULL, join,
					      NULL, deliver, &pool.deliver));
	for (int i = 0; i < THREADS; i++)
		must(!pthread_create(&pool.threads[i], NULL, produce, NULL));
	return NULL;
}

static napi_value more(napi_env env, napi_callback_info info)
{
	must(!sem_post(&pool.turns));
	return NULL;
}

static napi_value dispose(napi_env env, napi_callback_info info)
{
	napi_value wrapper;
	void *frame;

	get_args(env, info, 1, &wrapper);
	must(!napi_unwrap(env, wrapper, &frame));
	frame_empty(frame);
	return NULL;
}

NAPI_MODULE_INIT()
{
	return EXPORT(METHOD("start", start), METHOD("more", more), METHOD("dispose", dispose));
}
