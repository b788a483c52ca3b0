// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * R's safe point is its check for an interrupt, where it also runs event handlers, which
 * may run any R code. That comes about once in a thousand evaluations.
 */
#include <errno.h>
#include <stdatomic.h>

#include <extmem/driver.h>
#include <extmem/preload.h>

#include "api.h"

#define MIB		(1 << 20)
#define MIN_OWN_GARBAGE	(2L * MIB)

/* Places in the matrix that gc() returns. Each is in MiB, for cons cells and then for vectors. */
enum { USED = 2, TRIGGER = 6, FIGURES = 8 };

static pthread_t main_thread;
static void (*next_hook)(void);
static struct extmem_runtime *runtime;
static bool started, forked;
static atomic_bool wanted;
static _Atomic uint64_t managed_bytes;
static int64_t allocated_after_sweep;

static void reach(void *ctx, enum extmem_reach why)
{
	wanted = true;
}

static uint64_t managed(void *ctx)
{
	return managed_bytes;
}

static int64_t allocated(void)
{
	return __atomic_load_n(&extmem_preload.live, __ATOMIC_RELAXED);
}

static void note_end_of_sweep(SEXP object)
{
	allocated_after_sweep = allocated();
}

/* R runs the newest finalizer first, so ours divides what R freed from what finalizers did. */
static void mark_end_of_sweep(void)
{
	allocated_after_sweep = allocated();
	R_RegisterCFinalizer(Rf_protect(R_MakeExternalPtr(NULL, R_NilValue, R_NilValue)),
			     note_end_of_sweep);
	Rf_unprotect(1);
}

/* The C API has only a full collection, and no figures. Returns NULL if the call fails. */
static SEXP call_gc(bool full)
{
	SEXP no = Rf_protect(Rf_ScalarLogical(false)), level = Rf_protect(Rf_ScalarLogical(full));
	SEXP call = Rf_protect(Rf_lang4(Rf_install("gc"), no, no, level)), figures;
	int failed;

	figures = R_tryEvalSilent(call, R_BaseEnv, &failed);
	Rf_unprotect(3);
	return !failed && Rf_isReal(figures) && Rf_length(figures) >= FIGURES ? figures : NULL;
}

/*
 * R tells the size of its heap only as it collects, so until the next time its own garbage
 * looks like native memory. If that is most of what was freed, the heap counts as reaching
 * up to R's trigger, below which R will collect by itself.
 */
static void learn_size(const double *figures, int64_t own, int64_t native)
{
	const double *mib = figures + (own >= MIN_OWN_GARBAGE && own > native ? TRIGGER : USED);

	managed_bytes = (uint64_t)((mib[0] + mib[1]) * MIB);
}

/* An interrupt or a time limit would end only our call, so they wait until it is over. */
static enum extmem_answer collect(void *ctx, const struct extmem_request *request)
{
	int64_t before = allocated();
	SEXP figures;

	R_interrupts_suspended = true;
	mark_end_of_sweep();
	figures = call_gc(request->kind == EXTMEM_FULL);
	if (figures)
		learn_size(REAL(figures), before - allocated_after_sweep,
			   allocated_after_sweep - allocated());
	else
		R_gc();
	R_interrupts_suspended = false;
	return EXTMEM_DONE;
}

static const struct extmem_driver driver = {
	.size = sizeof(driver),
	.name = "r",
	.abilities = EXTMEM_CAN_YOUNG | EXTMEM_CAN_BUSY | EXTMEM_CAN_FORK,
	.flags = EXTMEM_DRIVER_MANAGED_ANYWHERE,
	.reach = reach,
	.collect = collect,
	.managed = managed,
};

/* A child that only execs never reaches the hook. */
static void after_fork_in_child(void)
{
	forked = true;
}

/* The hook is called already while R loads its base package. */
static void start(void)
{
	started = R_existsVarInFrame(R_BaseEnv, Rf_install("gc"));
	if (!started || extmem_runtime_create(&driver, NULL, NULL, &runtime))
		return;
	pthread_atfork(NULL, NULL, after_fork_in_child);
	extmem_runtime_watch(runtime);
}

static void serve(void)
{
	if (forked)
		extmem_runtime_resume(runtime);
	forked = false;
	if (wanted && atomic_exchange(&wanted, false))
		extmem_runtime_dispatch(runtime);
}

/* Some packages check for an interrupt on threads of their own, although R forbids it. */
static void on_poll(void)
{
	int saved_errno = errno;

	if (pthread_equal(pthread_self(), main_thread) && !R_interrupts_suspended) {
		if (!started)
			start();
		else if (runtime)
			serve();
	}
	errno = saved_errno;
	if (next_hook)
		next_hook();
}

EXTMEM_API void extmem_r_start(void)
{
	main_thread = pthread_self();
	next_hook = R_PolledEvents;
	R_PolledEvents = on_poll;
}
