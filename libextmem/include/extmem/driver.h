/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* A driver joins one runtime to extmem, for programs that nobody changes. */
#ifndef EXTMEM_DRIVER_H
#define EXTMEM_DRIVER_H

#include <pthread.h>
#include <sys/types.h>

#include <extmem.h>
#include <extmem/preload.h>

#ifdef __cplusplus
extern "C" {
#endif

struct extmem_runtime;

/**
 * enum extmem_ability - what a driver can do; the conformance suite tests each
 * @EXTMEM_CAN_YOUNG: it has a cheaper, young collection.
 * @EXTMEM_CAN_BUSY: it answers in a loop that never yields or calls extmem.
 * @EXTMEM_CAN_ASLEEP: it answers while the program is blocked, if a limit is near.
 * @EXTMEM_CAN_THREADS: it answers whichever of several threads allocates.
 * @EXTMEM_CAN_FORK: it carries on in a forked child.
 * @EXTMEM_CAN_HOLD: a thread that outruns the collector waits for it; see extmem/vm.h.
 */
enum extmem_ability {
	EXTMEM_CAN_YOUNG	= 1 << 0,
	EXTMEM_CAN_BUSY		= 1 << 1,
	EXTMEM_CAN_ASLEEP	= 1 << 2,
	EXTMEM_CAN_THREADS	= 1 << 3,
	EXTMEM_CAN_FORK		= 1 << 4,
	EXTMEM_CAN_HOLD		= 1 << 5,
};

/**
 * enum extmem_driver_flags - how a runtime is built
 * @EXTMEM_DRIVER_SHARED: any of its threads may charge or reach a safe point, even at once.
 * @EXTMEM_DRIVER_LOOP: its thread looks at extmem_heap_timeout() before it sleeps, and so
 *	need not be reached for what it has caused itself.
 * @EXTMEM_DRIVER_MAPPED: it maps its heap, and does not take it from malloc().
 * @EXTMEM_DRIVER_MANAGED_ANYWHERE: any thread may call ``managed``.
 * @EXTMEM_DRIVER_COUNTS: it calls extmem_runtime_count(), and the meter keeps time by that.
 * @EXTMEM_DRIVER_STANDS_IN: it has no young collection, but answers a request for one with a
 *	full one, and says so by extmem_collected(). It then takes three futile collections in a
 *	row, and not one, to raise the headroom.
 */
enum extmem_driver_flags {
	EXTMEM_DRIVER_SHARED		= 1 << 0,
	EXTMEM_DRIVER_LOOP		= 1 << 1,
	EXTMEM_DRIVER_MAPPED		= 1 << 2,
	EXTMEM_DRIVER_MANAGED_ANYWHERE	= 1 << 3,
	EXTMEM_DRIVER_COUNTS		= 1 << 4,
	EXTMEM_DRIVER_STANDS_IN		= 1 << 5,
};

/**
 * enum extmem_reach - why the runtime's thread is wanted
 * @EXTMEM_REACH_SAMPLE: to call extmem_runtime_sample(). This ``reach`` must not block.
 * @EXTMEM_REACH_DISPATCH: to call extmem_runtime_dispatch(), when it next runs.
 * @EXTMEM_REACH_URGENT: the same, but a limit is near or somebody has asked, and the first
 *	attempt went unanswered. A sleeping thread may be woken for it.
 */
enum extmem_reach {
	EXTMEM_REACH_SAMPLE,
	EXTMEM_REACH_DISPATCH,
	EXTMEM_REACH_URGENT,
};

/**
 * struct extmem_driver - all that extmem needs to know of a runtime
 * @size: ``sizeof(struct extmem_driver)``.
 * @name: the runtime's, and by default its heaps'.
 * @abilities: of &enum extmem_ability.
 * @flags: of &enum extmem_driver_flags.
 * @reach: arrange a safe point on a thread where the runtime would run finalizers itself.
 *	The service thread calls it, again and less often until there is an answer. With
 *	NULL there is no such thread, and the driver calls extmem_runtime_sample() itself.
 * @collect: as in &struct extmem_heap_opts.
 * @managed: the resident bytes of the runtime's own heap, or NULL if it does not say.
 * @trim: as in &struct extmem_heap_opts.
 * @sites: likewise.
 * @slice_ns: likewise.
 */
struct extmem_driver {
	size_t size;
	const char *name;
	uint32_t abilities;
	uint32_t flags;
	void (*reach)(void *ctx, enum extmem_reach why);
	enum extmem_answer (*collect)(void *ctx, const struct extmem_request *request);
	uint64_t (*managed)(void *ctx);
	void (*trim)(void *ctx);
	const char *const *sites;
	uint64_t slice_ns;
};

/**
 * extmem_may_override() - whether to collect although the program has stopped its collector
 * @request: the request.
 *
 * Return: true if the alternative may be a kill, or an operator has asked.
 */
static inline bool extmem_may_override(const struct extmem_request *request)
{
	return request->level == EXTMEM_CRITICAL && request->reason >= EXTMEM_REASON_CEILING;
}

/**
 * extmem_runtime_create() - make the heap of one instance of a runtime, on its thread
 * @driver: the driver; copied.
 * @name: the heap's name, or NULL for the driver's.
 * @ctx: passed to each callback.
 * @runtime: receives the runtime.
 *
 * A thread that cannot be started is no error: the heap's figures say so.
 *
 * Return: as extmem_heap_create().
 */
EXTMEM_API int extmem_runtime_create(const struct extmem_driver *driver, const char *name,
				     void *ctx, struct extmem_runtime **runtime);

/**
 * extmem_driver_defer() - put off making a runtime, so that a short script never has one
 * @start: makes it. The service thread calls this after 50 ms or 2 MiB of growth, and
 *	extmem_runtime_find() does at once. Both may, and at the same time.
 *
 * One driver in a process can use this, once.
 */
EXTMEM_API void extmem_driver_defer(void (*start)(void));

/**
 * extmem_runtime_destroy() - end a runtime and its heap
 * @runtime: the runtime, or NULL. No callback runs after this returns.
 */
EXTMEM_API void extmem_runtime_destroy(struct extmem_runtime *runtime);

/**
 * extmem_runtime_find() - find a runtime that another copy of its driver has made
 * @name: the driver's name.
 *
 * Return: the newest such runtime, or NULL.
 */
EXTMEM_API struct extmem_runtime *extmem_runtime_find(const char *name);

/**
 * extmem_runtime_heap() - a runtime's heap
 * @runtime: the runtime.
 *
 * Return: the heap.
 */
EXTMEM_API struct extmem_heap *extmem_runtime_heap(const struct extmem_runtime *runtime);

/**
 * extmem_runtime_watch() - start watch mode, on the runtime's thread; safe to repeat
 * @runtime: the runtime.
 *
 * Return: 0, or an error of extmem_type().
 */
EXTMEM_API int extmem_runtime_watch(struct extmem_runtime *runtime);

/**
 * extmem_runtime_sample() - let the meter look, on the runtime's thread
 * @runtime: the runtime. This is an allocation point.
 *
 * Return: true if extmem_runtime_dispatch() has work.
 */
EXTMEM_API bool extmem_runtime_sample(struct extmem_runtime *runtime);

/**
 * extmem_runtime_count() - say that more objects have been made, and let the meter look
 * @runtime: the runtime. This is an allocation point.
 * @objects: how many, of the kinds that can own native memory.
 *
 * Memory that is reused can fill a hundred times as fast as new memory, which misleads a
 * clock. The number of objects is the same either way.
 *
 * Return: 0 if extmem_runtime_dispatch() has work, or else the most objects that the driver
 * may let pass before it calls again.
 */
EXTMEM_API uint64_t extmem_runtime_count(struct extmem_runtime *runtime, uint64_t objects);

/**
 * extmem_runtime_poll() - extmem_poll(), on the calling thread
 * @runtime: the runtime.
 *
 * This and the next two do nothing while another of them is under way, as it is when a
 * finalizer calls them or lets another thread run.
 *
 * Return: whether ``collect`` ran.
 */
EXTMEM_API bool extmem_runtime_poll(struct extmem_runtime *runtime);

/**
 * extmem_runtime_dispatch() - extmem_dispatch(), on the calling thread
 * @runtime: the runtime.
 *
 * Return: as extmem_dispatch().
 */
EXTMEM_API int extmem_runtime_dispatch(struct extmem_runtime *runtime);

/**
 * extmem_runtime_reserve() - extmem_reserve(), on the calling thread
 * @runtime: the runtime.
 * @bytes: what is about to be allocated.
 *
 * Return: as extmem_reserve(), or ``-EBUSY`` while another thread is at a safe point.
 */
EXTMEM_API int extmem_runtime_reserve(struct extmem_runtime *runtime, uint64_t bytes);

/**
 * extmem_runtime_is_serving() - whether one of those three is under way
 * @runtime: the runtime.
 *
 * Return: true if so.
 */
EXTMEM_API bool extmem_runtime_is_serving(const struct extmem_runtime *runtime);

/**
 * extmem_runtime_is_overdue() - whether a request justifies a costly way to a safe point
 * @runtime: the runtime.
 *
 * Return: true if it has waited while the heap grew by 16 MiB, or a limit is near.
 */
EXTMEM_API bool extmem_runtime_is_overdue(struct extmem_runtime *runtime);

/**
 * extmem_runtime_found() - say, inside ``collect``, whether there was any garbage
 * @runtime: the runtime.
 * @any: false stops the meter from guessing that there is more.
 */
EXTMEM_API void extmem_runtime_found(struct extmem_runtime *runtime, bool any);

/**
 * extmem_runtime_collected() - end a collection that was answered with %EXTMEM_LATE
 * @runtime: the runtime. Nothing happens if there is none.
 */
EXTMEM_API void extmem_runtime_collected(struct extmem_runtime *runtime);

/**
 * extmem_runtime_set_stuck() - say whether the event loop has stopped turning
 * @runtime: the runtime.
 * @stuck: if so, and the last collection was futile, the heap's figures give it as the cause.
 */
EXTMEM_API void extmem_runtime_set_stuck(struct extmem_runtime *runtime, bool stuck);

/**
 * extmem_runtime_pause() - end the service thread, as before a fork() that counts threads
 * @runtime: the runtime, or NULL while it is deferred. The caller must not hold a lock for
 *	which ``reach`` waits.
 */
EXTMEM_API void extmem_runtime_pause(struct extmem_runtime *runtime);

/**
 * extmem_runtime_resume() - start the service thread again, after a pause or in a forked child
 * @runtime: the runtime, or NULL while it is deferred.
 */
EXTMEM_API void extmem_runtime_resume(struct extmem_runtime *runtime);

/**
 * extmem_runtime_allocator() - choose, inside ``reach``, the thread that is allocating
 * @runtime: the runtime.
 * @threads: its threads, none of which may end during the call.
 * @count: how many there are.
 * @why: as given to ``reach``. If it is urgent, a thread that is running will do.
 *
 * The choice is by page faults, and can take more than one call.
 *
 * Return: an index into @threads, or -1 if there is none to choose yet.
 */
EXTMEM_API int extmem_runtime_allocator(struct extmem_runtime *runtime, const pthread_t *threads,
					size_t count, enum extmem_reach why);

/**
 * extmem_runtime_allocator_by_id() - the same, where nothing keeps a thread from ending
 * @runtime: the runtime.
 * @tids: what gettid() gave on each of its threads. Some may have ended.
 * @count: how many there are.
 * @why: as for extmem_runtime_allocator().
 *
 * Return: an index into @tids, or -1 if there is none to choose yet.
 */
EXTMEM_API int extmem_runtime_allocator_by_id(struct extmem_runtime *runtime, const pid_t *tids,
					      size_t count, enum extmem_reach why);

/**
 * extmem_thread_is_wakeable() - whether a signal would wake a thread, and do nothing more
 * @thread: a living thread.
 * @signal: the signal.
 *
 * Return: false if it is running, has blocked the signal, or is waiting for any signal.
 */
EXTMEM_API bool extmem_thread_is_wakeable(pthread_t thread, int signal);

/**
 * extmem_driver_lacks() - say in the figures that the runtime lacks something a driver needs
 */
EXTMEM_API void extmem_driver_lacks(void);

/**
 * extmem_driver_locates() - put a line of script on each of the preload's samples
 * @locate: called inside malloc() on any thread, so it must not allocate or wait. It fills
 *	in the line, if it can, and returns false. On one thread of the process it may instead
 *	return true, which is a promise to call extmem_driver_give_line() there.
 *
 * A forked child has to call this again, once the runtime's own locks are usable there.
 */
EXTMEM_API void extmem_driver_locates(bool (*locate)(struct extmem_line *line));

/**
 * extmem_driver_give_line() - keep the promises that ``locate`` has made
 * @find: fills in the line. It is called only if any of those samples is still allocated.
 */
EXTMEM_API void extmem_driver_give_line(void (*find)(struct extmem_line *line));

/**
 * extmem_runtime_also_allocates() - whether another thread would do as well as that one
 * @runtime: the runtime.
 * @index: into the threads that extmem_runtime_allocator() was just given.
 *
 * Return: true if that thread is making the process grow too.
 */
EXTMEM_API bool extmem_runtime_also_allocates(const struct extmem_runtime *runtime, size_t index);

#ifdef __cplusplus
}
#endif

#endif /* EXTMEM_DRIVER_H */
