// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * gjs has two safe points, both on the context's thread: SpiderMonkey's interrupt while
 * JavaScript runs, and a source in the main loop while it does not.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <extmem/driver.h>

#include "api.h"

static pthread_t main_thread;
static GObject *context;
static struct js_context *cx;
static GSource *source;
static struct extmem_runtime *runtime;
static uint32_t measured_majors, noted_majors;
static bool started;

static void reach(void *ctx, enum extmem_reach why)
{
	js_request_interrupt(cx);
	g_source_set_ready_time(source, 0);
}

static uint64_t managed(void *ctx)
{
	measured_majors = js_gc_parameter(cx, JSGC_MAJOR_GC_NUMBER);
	return (uint64_t)js_gc_parameter(cx, JSGC_BYTES) + js_gc_parameter(cx, JSGC_NURSERY_BYTES);
}

/* The wrappers of GObjects have finalizers, so they are never in the nursery. */
static enum extmem_answer collect(void *ctx, const struct extmem_request *request)
{
	gjs_context_gc(context);
	noted_majors = js_gc_parameter(cx, JSGC_MAJOR_GC_NUMBER);
	return EXTMEM_DONE;
}

static const struct extmem_driver driver = {
	.size = sizeof(driver),
	.name = "gjs",
	.abilities = EXTMEM_CAN_BUSY | EXTMEM_CAN_ASLEEP,
	.flags = EXTMEM_DRIVER_MAPPED,
	.reach = reach,
	.collect = collect,
	.managed = managed,
};

/* A finalizer may turn the main loop, and so may another thread. */
static void serve(void)
{
	bool has_work;

	if (!pthread_equal(pthread_self(), main_thread) || !runtime || js_heap_state())
		return;
	has_work = extmem_runtime_sample(runtime);
	/* Growth counts from SpiderMonkey's own last collection. */
	if (measured_majors != noted_majors)
		extmem_collected(extmem_runtime_heap(runtime), EXTMEM_FULL);
	noted_majors = measured_majors;
	if (has_work)
		extmem_runtime_dispatch(runtime);
}

static gboolean on_turn(GSource *self, GSourceFunc callback, void *data)
{
	g_source_set_ready_time(self, -1);
	serve();
	return G_SOURCE_CONTINUE;
}

/* gjs notifies weak references before it ends SpiderMonkey's context. */
static void on_dispose(void *unused, GObject *object)
{
	extmem_runtime_destroy(g_steal_pointer(&runtime));
	g_source_destroy(source);
	g_clear_pointer(&source, g_source_unref);
}

static void start(void)
{
	static GSourceFuncs functions = { .dispatch = on_turn };

	source = g_source_new(&functions, sizeof(*source));
	g_source_set_name(source, "extmem");
	/* A turn runs only the most urgent sources, so ours must never displace the program's. */
	g_source_set_priority(source, G_MAXINT);
	g_source_attach(source, g_main_context_get_thread_default());
	g_object_weak_ref(context, on_dispose, NULL);
	if (!extmem_runtime_create(&driver, NULL, NULL, &runtime))
		extmem_runtime_watch(runtime);
}

static bool on_interrupt(struct js_context *unused)
{
	int saved_errno = errno;

	if (started)
		serve();
	else
		start();
	started = true;
	errno = saved_errno;
	return true;
}

__attribute__((constructor)) static void note_main_thread(void)
{
	main_thread = pthread_self();
}

/*
 * The preload calls this inside malloc(), until it returns true. SpiderMonkey has room for its
 * first callbacks without allocating, and gjs adds none.
 */
EXTMEM_API bool extmem_gjs_start(void)
{
	/* An older SpiderMonkey aborts when it is asked for a parameter that it does not know. */
	if (strtol(js_version() + strlen("JavaScript-C"), NULL, 10) < 91)
		return true;
	if (!pthread_equal(pthread_self(), main_thread))
		return false;
	context = gjs_context_get_current();
	cx = context ? gjs_context_get_native_context(context) : NULL;
	if (!cx)
		return false;
	if (js_is_on_thread(js_runtime_of(cx)) && js_add_interrupt_callback(cx, on_interrupt))
		js_request_interrupt(cx);
	return true;
}
