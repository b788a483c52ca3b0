// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * PHP's safe point is the interrupt of its virtual machine. Only the command line gets a
 * driver, since a web server's PHP frees everything at the end of each request.
 */
#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>

#include <php.h>
#include <SAPI.h>

#include <extmem/driver.h>

static typeof(zend_post_startup_cb) next_startup;
static typeof(zend_interrupt_function) next_interrupt;
static struct extmem_runtime *runtime;
static atomic_uint own_interrupts;	/* that have been raised, and not handled yet */
static uint32_t noted_runs;
static bool forked, bailed_out;

static bool take_own_interrupt(void)
{
	unsigned int count = own_interrupts;

	while (count && !atomic_compare_exchange_weak(&own_interrupts, &count, count - 1))
		;
	return count;
}

static void interrupt(void)
{
	own_interrupts++;
	if (zend_atomic_bool_exchange_ex(&EG(vm_interrupt), true))
		take_own_interrupt();
}

static void reach(void *ctx, enum extmem_reach why)
{
	interrupt();
}

static uint64_t managed(void *ctx)
{
	return zend_memory_usage(true);
}

static uint32_t count_runs(void)
{
	zend_gc_status status;

	zend_gc_get_status(&status);
	return status.runs;
}

/* A fatal error in a destructor is a longjmp(), which has to wait until extmem has returned. */
static enum extmem_answer collect(void *ctx, const struct extmem_request *request)
{
	if (bailed_out || (!gc_enabled() && !extmem_may_override(request)))
		return EXTMEM_DECLINED;
	zend_try {
		extmem_runtime_found(runtime, gc_collect_cycles());
	} zend_catch {
		bailed_out = true;
	} zend_end_try();
	noted_runs = count_runs();
	return EXTMEM_DONE;
}

static void trim(void *ctx)
{
	zend_mm_gc(zend_mm_get_heap());
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}

static const struct extmem_driver driver = {
	.size = sizeof(driver),
	.name = "php",
	.abilities = EXTMEM_CAN_BUSY | EXTMEM_CAN_FORK,
	.flags = EXTMEM_DRIVER_MAPPED,
	.reach = reach,
	.collect = collect,
	.managed = managed,
	.trim = trim,
};

static void serve(void)
{
	int saved_errno = errno;
	bool has_work;

	if (forked)
		extmem_runtime_resume(runtime);
	forked = false;
	has_work = extmem_runtime_sample(runtime);
	/* Growth counts from PHP's own last collection. */
	if (count_runs() != noted_runs)
		extmem_collected(extmem_runtime_heap(runtime), EXTMEM_FULL);
	noted_runs = count_runs();
	if (has_work)
		extmem_runtime_dispatch(runtime);
	errno = saved_errno;
	if (bailed_out) {
		bailed_out = false;
		zend_bailout();
	}
}

/*
 * At any interrupt, pcntl runs the handlers of the signals that are waiting. A program that
 * has not asked for that expects them only inside pcntl_signal_dispatch().
 */
static bool signals_must_wait(void)
{
	zend_function *is_async = zend_hash_str_find_ptr(EG(function_table),
							 ZEND_STRL("pcntl_async_signals"));
	static zval answer;

	if (!is_async || is_async->type != ZEND_INTERNAL_FUNCTION)
		return zend_hash_str_exists(&module_registry, ZEND_STRL("pcntl"));
	/* PHP calls no function while an exception is on its way, so the last answer stands. */
	if (!EG(exception))
		zend_call_known_function(is_async, NULL, NULL, &answer, 0, NULL, NULL);
	return Z_TYPE(answer) != IS_TRUE;
}

static void on_interrupt(zend_execute_data *frame)
{
	bool own = take_own_interrupt();

	if (next_interrupt && !(own && signals_must_wait()))
		next_interrupt(frame);
	if (EG(exception) || extmem_runtime_is_serving(runtime))
		return;
	/* A C function that calls back may be in no state for destructors. */
	if (frame && frame->func && ZEND_USER_CODE(frame->func->type))
		serve();
	else
		interrupt();
}

/* A child that only execs is never interrupted. */
static void after_fork_in_child(void)
{
	forked = true;
	own_interrupts = zend_atomic_bool_load_ex(&EG(vm_interrupt));
	interrupt();
}

/* The layout of PHP's globals changes with each minor version. */
static bool was_built_for_this_php(void)
{
	const zend_module_entry *core = zend_hash_str_find_ptr(&module_registry, ZEND_STRL("core"));

	return core && core->zend_api == ZEND_MODULE_API_NO &&
	       !strcmp(core->build_id, ZEND_MODULE_BUILD_ID);
}

/* Every extension has set its hooks by now, so ours comes first. */
static zend_result on_startup(void)
{
	if (was_built_for_this_php() && !strcmp(sapi_module.name, "cli") &&
	    !extmem_runtime_create(&driver, NULL, NULL, &runtime)) {
		next_interrupt = zend_interrupt_function;
		zend_interrupt_function = on_interrupt;
		pthread_atfork(NULL, NULL, after_fork_in_child);
		extmem_runtime_watch(runtime);
	}
	return next_startup ? next_startup() : SUCCESS;
}

EXTMEM_API void extmem_php_start(void)
{
	next_startup = zend_post_startup_cb;
	zend_post_startup_cb = on_startup;
}
